"""From probabilities to a verdict, for one leaf or for several leaves together."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from riceleaf.diagnosis.inquiry import Inquiry
from riceleaf.diagnosis.quality import Flaw
from riceleaf.diseases.names import in_words, is_healthy
from riceleaf.diseases.signs import SIGNS, UNCLEAR
from riceleaf.model.metadata import ModelInfo

Verdict = Literal["diagnosed", "unsure", "not_rice", "unreadable"]
Scene = Literal["leaf", "plants", "panicle", "other"]
Cause = (
    Flaw
    | Literal["disease", "healthy", "close_call", "low_confidence", "untested", "unfamiliar"]
    | Literal["too_far", "plants", "panicle", "mixed", "not_rice", "unreadable"]
)

MAX_CANDIDATES = 3
CLEAR_ODDS = 4  # for one class against another, on one leaf
_DIAGNOSED = ("disease", "healthy")
_ASKABLE = ("too_far", "unfamiliar", "plants", "panicle")
_RETAKE = "Photograph one spot from closer, in shade and in focus."
_ONE_LEAF = "The photo shows whole plants. Photograph one leaf, the worst that you can find."
REASONS: dict[Cause, str] = {
    "disease": "The signs fit {first}.",
    "healthy": "No listed disease on this leaf.",
    "close_call": "Most likely {first}, but it could be {others}. " + _RETAKE,
    "low_confidence": "Most likely {first}, but not surely enough. " + _RETAKE,
    "untested": "Most likely {first}, but this model is not tested well enough to confirm it.",
    "unfamiliar": "No class fits: this is unlike the photos that the model learned from. "
    + _RETAKE,
    "too_far": "The photo shows too little of the leaf. Take it again from closer, so that one "
    "damaged leaf fills it.",
    "plants": _ONE_LEAF + " Damage can hide at this distance.",
    "panicle": "This is a panicle, and the model knows only leaves. Answer the questions about "
    "the plant, or photograph a sick leaf.",
    "mixed": "These leaves seem to differ: {first} and {others}. Diagnose them one by one.",
    "not_rice": "This does not look like a rice leaf. Fill the photo with one leaf.",
    "tiny": "The photo is too small to show a leaf. Use the original photo.",
    "dark": "The photo is nearly black. Take it again in daylight.",
    "blank": "The photo is blank. Take it again with one leaf filling the frame.",
    "greyscale": "The photo is greyscale, and diseases are told by colour. Take it in colour.",
}
SEEN = "It shows {sign}."
NO_HEALTHY_CLASS = "This model cannot tell a healthy leaf: it was not trained on any."


class Diagnosis(BaseModel):
    """One answer, the same in Python, JSON and HTTP."""

    model_config = ConfigDict(frozen=True)

    path: str | None
    verdict: Verdict
    label: str | None = Field(description="Set only when the verdict is `diagnosed`.")
    confidence: float | None = Field(description="The probability of the most likely class.")
    candidates: list[str] = Field(description="The classes that fit, most likely first.")
    probabilities: dict[str, float] = Field(description="Every class, if the photo was read.")
    reason: str
    model: str
    diseased: bool | None = Field(
        default=None,
        description="Whether the leaf is sick, which can be sure when the cause is not.",
    )
    sign: str | None = Field(default=None, description="What the model saw, such as `round_spots`.")
    scene: Scene | None = Field(
        default=None,
        description="What the photo shows. Null if it is useless, or the model cannot tell.",
    )
    inquiry: Inquiry | None = Field(
        default=None,
        exclude_if=lambda inquiry: inquiry is None,
        description="What answers about the plant add. Present only where they were given.",
    )
    cause: Cause = Field(exclude=True, repr=False)  # the key of `reason`, for translations
    # These two are filled in on request, and never over HTTP.
    heatmap_file: SkipJsonSchema[str | None] = Field(default=None, exclude_if=lambda file: not file)
    embedding: SkipJsonSchema[list[float] | None] = Field(default=None, exclude=True, repr=False)


def unreadable(path: str | None, reason: str, info: ModelInfo) -> Diagnosis:
    """The record of a photo that could not be decoded."""
    return Diagnosis(
        path=path,
        verdict="unreadable",
        label=None,
        confidence=None,
        candidates=[],
        probabilities={},
        reason=reason,
        model=info.name,
        cause="unreadable",
    )


def judge(
    path: str | None,
    probabilities: Sequence[float],
    familiarity: float,
    flaw: Flaw | None,
    info: ModelInfo,
    signs: Sequence[float] = (),
    scenes: Sequence[float] = (),
) -> Diagnosis:
    """One photo's diagnosis, by the rules in docs/model-format.md.

    `probabilities`, `signs` and `scenes` are in the order of their names in `info`.
    """
    ranked = _rank(probabilities, info)
    if flaw:
        return _record(path, flaw, [], ranked, info)
    scene = scene_of(scenes, info)
    if familiarity < info.thresholds.rice:
        return _record(path, "not_rice", [], ranked, info, "other" if scene else None)
    if scene == "panicle":
        return _record(path, "panicle", [], ranked, info, scene)
    if familiarity < info.thresholds.familiar:
        return _record(path, "unfamiliar", [], ranked, info, scene)
    cause, candidates = _decide(ranked, info, scene)
    if not candidates:
        return _record(path, cause, [], ranked, info, scene)
    sign = info.signs[np.argmax(signs)] if signs and max(signs) >= info.thresholds.sign else None
    if sign == UNCLEAR and cause not in _DIAGNOSED:
        cause = "too_far"
    named = sign in SIGNS and not is_healthy(candidates[0])
    return _record(path, cause, candidates, ranked, info, scene, sign if named else None)


def scene_of(scenes: Sequence[float], info: ModelInfo) -> Scene | None:
    """What a photo of the crop shows, or None if the model cannot tell."""
    if not (shares := dict(zip(info.scenes, scenes, strict=False))):
        return None
    for scene in ("panicle", "plants"):
        needed = getattr(info.thresholds, scene)
        if needed is not None and shares.get(scene, 0) >= needed:
            return scene
    return "leaf"


def as_one(leaves: Sequence[Diagnosis], info: ModelInfo) -> list[Diagnosis]:
    """One diagnosis for the leaves that were read, followed by the unreadable photos."""
    read = [leaf for leaf in leaves if leaf.probabilities]
    path = ", ".join(leaf.path for leaf in read if leaf.path) or None
    failed = [leaf for leaf in leaves if not leaf.probabilities]
    if not read:
        return failed
    maps = ", ".join(leaf.heatmap_file for leaf in read if leaf.heatmap_file) or None
    return [judge_together(path, read, info).model_copy(update={"heatmap_file": maps}), *failed]


def judge_together(path: str | None, leaves: Sequence[Diagnosis], info: ModelInfo) -> Diagnosis:
    """One diagnosis for several leaves of a plant or plot, which is diseased if any leaf is."""
    # A photo that was sent back as too far has candidates, but no vote.
    usable = [leaf for leaf in leaves if leaf.candidates and leaf.cause != "too_far"]
    if not usable:
        read = [leaf for leaf in leaves if leaf.probabilities]
        askable = [leaf for leaf in read if leaf.cause in _ASKABLE]
        return (askable or read or leaves)[0].model_copy(update={"path": path})
    # A sick plant has sound leaves too. They must not outvote the sick ones.
    sick = [leaf for leaf in usable if leaf.diseased or not is_healthy(leaf.candidates[0])]
    telling = sick or usable
    mean = np.mean([[leaf.probabilities[k] for k in info.labels] for leaf in telling], axis=0)
    ranked = _rank(mean.tolist(), info)
    scene = "plants" if any(leaf.scene == "plants" for leaf in telling) else telling[0].scene
    ruled_out = {(leaf.candidates[0], other) for leaf in telling for other in _ruled_out(leaf)}
    if clashing := {one for one, other in ruled_out if (other, one) in ruled_out}:
        different = [label for label in ranked if label in clashing][:MAX_CANDIDATES]
        joint = _record(path, "mixed", different, ranked, info, scene)
    else:
        joint = _record(path, *_decide(ranked, info, scene), ranked, info, scene)
    if joint.cause == "healthy" and len(telling) > 1:
        return joint.model_copy(update={"reason": "No listed disease on these leaves."})
    if joint.diseased is None and any(leaf.diseased for leaf in telling):
        return joint.model_copy(update={"diseased": True})
    return joint


def _ruled_out(leaf: Diagnosis) -> list[str]:
    (_, first), *others = leaf.probabilities.items()
    return [label for label, p in others if leaf.label or CLEAR_ODDS * p <= first]


def _rank(probabilities: Sequence[float], info: ModelInfo) -> dict[str, float]:
    pairs = zip(info.labels, probabilities, strict=True)
    return {label: round(p, 6) for label, p in sorted(pairs, key=lambda pair: -pair[1])}


def _decide(
    ranked: dict[str, float], info: ModelInfo, scene: Scene | None
) -> tuple[Cause, list[str]]:
    first = next(iter(ranked))
    if scene == "plants" and is_healthy(first):  # most leaves of an infested plant look sound
        return "plants", []
    needed = info.thresholds.diagnose.get(first)
    if needed is not None and ranked[first] >= needed:
        return "healthy" if is_healthy(first) else "disease", [first]
    enough = np.searchsorted(np.cumsum(list(ranked.values())), info.thresholds.candidate_mass) + 1
    candidates = list(ranked)[: min(int(enough), MAX_CANDIDATES)]
    # Healthy as a candidate would contradict the rest of the answer.
    if scene == "plants" or _is_diseased(candidates, ranked, info):
        candidates = [label for label in candidates if label == first or not is_healthy(label)]
    if needed is None:
        return "untested", candidates
    return "close_call" if len(candidates) > 1 else "low_confidence", candidates


def _record(
    path: str | None,
    cause: Cause,
    candidates: list[str],
    ranked: dict[str, float],
    info: ModelInfo,
    scene: Scene | None = None,
    sign: str | None = None,
) -> Diagnosis:
    first, *others = [in_words(label) for label in candidates] or [""]
    reason = REASONS[cause].format(first=first, others=" or ".join(others))
    if scene == "plants":
        reason = reason.replace(_RETAKE, _ONE_LEAF)
    if sign:
        reason = f"{SEEN.format(sign=SIGNS[sign])} {reason}"
    if candidates and not any(map(is_healthy, info.labels)):
        reason += " " + NO_HEALTHY_CLASS
    diagnosed = cause in _DIAGNOSED
    return Diagnosis(
        path=path,
        verdict="diagnosed" if diagnosed else "not_rice" if cause == "not_rice" else "unsure",
        label=candidates[0] if diagnosed else None,
        confidence=max(ranked.values()),
        candidates=candidates,
        probabilities=ranked,
        reason=reason,
        model=info.name,
        cause=cause,
        diseased=cause == "disease" if diagnosed else _is_diseased(candidates, ranked, info),
        sign=sign,
        scene=scene,
    )


def _is_diseased(candidates: list[str], ranked: dict[str, float], info: ModelInfo) -> bool | None:
    """For an unsure answer: true or unknown. Only a diagnosis clears a leaf."""
    needed = info.thresholds.diseased
    sick = 1 - sum(p for label, p in ranked.items() if is_healthy(label))
    return True if candidates and needed is not None and sick >= needed else None
