"""The thresholds and the card of an adapted model."""

from collections import Counter
from collections.abc import Sequence

from riceleaf.adapting.head import Head, inherited_thresholds
from riceleaf.dataset.reader import Dataset
from riceleaf.dataset.samples import Sample
from riceleaf.diagnosis.examine import scenes_of
from riceleaf.diseases.names import in_words, is_healthy
from riceleaf.evaluation.assessment import Prediction
from riceleaf.evaluation.calibration import Standard, fit_thresholds, low_tail, state_limits
from riceleaf.model.metadata import Card, ModelInfo, Thresholds

# Below `train`'s floor, since the classes with no local photos keep a share of the probability.
_STANDARD = Standard(floor=0.5)
# A class is meant to hold panicles or whole plants if this many of its distinct photos do.
_MEANT_SHARE, _MEANT_PHOTOS = 0.2, 2
_RULES_OFF = {
    "panicle": "The local photos hold panicles, so a panicle is judged as a leaf is.",
    "plants": "The local photos hold healthy whole plants, so those are judged as a leaf is.",
}


def calibrate(
    base: ModelInfo, head: Head, validated: Sequence[Prediction]
) -> tuple[Head, ModelInfo]:
    """The layer and the metadata under the thresholds that cross-validated answers justify."""
    proven = local_thresholds(base, head, validated)
    inherited = {k: level for k, level in inherited_thresholds(base).items() if k in head.labels}
    lower = {k: level for k, level in proven.diagnose.items() if level < inherited.get(k, 2)}
    thresholds = proven.model_copy(update={"diagnose": inherited | lower})
    info = base.model_copy(update={"labels": head.labels, "thresholds": thresholds})
    return head.holding_back(proven.diagnose), info


def adapted_card(
    base: ModelInfo,
    info: ModelInfo,
    dataset: Dataset,
    fitted: Sequence[Sample],
    validated: Sequence[Prediction],
) -> Card:
    """The card of the adapted model that `info` describes, without its scores."""
    labels, counts = info.labels, Counter(sample.label for sample in fitted)
    distinct = len({one.sample.group for one in validated})
    limits = state_limits(info, f"cross-validation on {distinct} distinct local photos", _STANDARD)
    limits.append(
        f"The diagnoses of {base.name} stand too, except where the local photos showed them wrong."
    )
    if others := [label for label in labels if label not in counts]:
        limits.append(
            f"No local photo showed {', '.join(map(in_words, others))}. Those classes and their "
            f"thresholds are kept from {base.name}, and are untested on local photos."
        )
    if dropped := [label for label in base.labels if label not in labels]:
        limits.append(
            f"It no longer knows {', '.join(map(in_words, dropped))}, and will take such a leaf "
            "for one of its own classes."
        )
    limits += [
        sentence
        for scene, sentence in _RULES_OFF.items()
        if getattr(info.thresholds, scene) != getattr(base.thresholds, scene)
    ]
    return Card(
        data={
            "adapted_from": {"name": base.name, "data": base.card.data},
            "training_photos": dict(sorted(counts.items())),
            "fingerprint": dataset.fingerprint,
        },
        recipe=base.card.recipe,
        parameters=base.card.parameters,
        limits=limits,
    )


def local_thresholds(base: ModelInfo, head: Head, validated: Sequence[Prediction]) -> Thresholds:
    """The thresholds that the local photos prove. `diagnose` holds only their classes."""
    base = _outranked(_outranked(base, "panicle", validated), "plants", validated)
    old, samples = base.thresholds, [one.sample for one in validated]
    healthy = set(filter(is_healthy, head.labels))
    # With no healthy photo, no threshold has been tried against a healthy leaf.
    untried = bool(healthy) and healthy <= set(head.others)
    readings, standard = [one.reading for one in validated], Standard() if untried else _STANDARD
    scenes = scenes_of(readings, base)
    local = (
        fit_thresholds(readings, samples, head.labels, standard, scenes=scenes)
        if validated
        else old
    )
    # With one class alone, every answer would be right even if the model named it for any leaf.
    has_rivals = len({sample.label for sample in samples}) > 1
    diagnose = {
        k: level for k, level in local.diagnose.items() if has_rivals and k not in head.others
    }
    diseased = None  # without a healthy class, every leaf would reach any threshold
    if untried and old.diseased is not None:
        # Only a leaf that the base model calls diseased can reach this.
        raised = old.diseased + sum(head.others[label] for label in healthy)
        diseased = raised if raised < 1 else None
    elif healthy and not untried and local.diseased is not None:
        # Ten healthy photos are too few to justify a lower threshold than the base model's.
        diseased = max(local.diseased, old.diseased or 0)
    # By class, since a new class is the least familiar, and would take the whole tail.
    tails = [
        low_tail([one.reading.familiarity for one in validated if one.sample.label == label])
        for label in {sample.label for sample in samples}
    ]
    return old.model_copy(
        update={
            "diagnose": diagnose,
            "diseased": diseased,
            "familiar": min([old.familiar, *tails]),
            "rice": min([old.rice, *tails]),
        }
    )


def _outranked(base: ModelInfo, scene: str, validated: Sequence[Prediction]) -> ModelInfo:
    """`base` without the rule of a scene, if that rule would keep a class from the user's label."""
    scenes = scenes_of((one.reading for one in validated), base)
    photos = {(p.sample.label, p.sample.group): s for p, s in zip(validated, scenes, strict=True)}
    sizes = Counter(label for label, _ in photos)
    held = Counter(label for (label, _), shown in photos.items() if shown == scene)
    if not any(
        count >= max(_MEANT_PHOTOS, _MEANT_SHARE * sizes[label])
        for label, count in held.items()
        if scene == "panicle" or is_healthy(label)
    ):
        return base
    return base.model_copy(update={"thresholds": base.thresholds.model_copy(update={scene: None})})
