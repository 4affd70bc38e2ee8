"""What each photo shows. A person's word outranks the page's questions, and those the model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from riceleaf.core.cache import cached_json, file_digest
from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.dataset.duplicates.store import code_version
from riceleaf.dataset.perceptual_hash import perceptual_hash
from riceleaf.diagnosis.examine import examine
from riceleaf.diseases.names import RICE, class_key, is_healthy, match_names, rice_problem
from riceleaf.inputs.listing import some
from riceleaf.measuring.run import measure_photo
from riceleaf.model import Model
from riceleaf.model.metadata import ModelInfo
from riceleaf.photos import read_photo
from riceleaf.surveying.observations import Finding, ModelAnswer, Observation, Source, Status

# What people write in a column `disease` in place of a class.
_PLAIN_WORDS: dict[str, Status] = {
    **dict.fromkeys(("none", "nil", "no", "nodisease", "nosymptoms", "absent", "ok"), "healthy"),
    **dict.fromkeys(("yes", "diseased", "disease", "sick", "present", "other"), "diseased"),
    **dict.fromkeys(("unhealthy", "nothealthy"), "diseased"),
    **dict.fromkeys(("notrice", "notaleaf"), "not_rice"),
}


def add_findings(observations: Sequence[Observation], model: Model, severity: bool) -> list[str]:
    """Diagnose and measure each photo. Return what the user should know.

    Each answer goes to the disk cache at once, so a survey that was killed resumes.

    Args:
        observations: All the photos.
        model: The model.
        severity: Whether to measure the diseased area.
    """
    model_digest = file_digest(model.path)

    def read(one: Observation) -> None:
        path = one.photo.path
        try:
            if not path.is_file():  # reading a pipe would never end
                raise UnreadablePhotoError("There is no such file.")
            digest = file_digest(path)
            key = ("survey", code_version(), model_digest, severity, digest)
            answer, one.severity, hashed = cached_json(key, lambda: _examine(path, model, severity))
        except (UnreadablePhotoError, OSError) as error:
            if stored := _stored_answer(one.photo.columns):
                one.answer = stored
            else:
                one.remark(getattr(error, "strerror", None) or str(error))
        else:
            one.answer, one.digest = ModelAnswer(*answer), digest
            one.perceptual_hash = bytes.fromhex(hashed)

    for _ in track(map_ahead(read, observations), "Diagnosing", len(observations)):
        pass
    return _decide(observations, model.info)


def joint_finding(copies: Sequence[Observation]) -> Finding:
    """One finding for the copies of a photo, from the most trusted source that decides any."""
    for source in get_args(Source):
        found = {one.finding for one in copies if one.finding.source == source}
        statuses = {finding.status for finding in found} - {"undecided"}
        if len(statuses) > 1:
            return Finding("undecided", source=source)
        if statuses:
            causes = {finding.cause for finding in found} - {""}
            return Finding(statuses.pop(), causes.pop() if len(causes) == 1 else "", source)
    return Finding("undecided")


def _examine(path: Path, model: Model, severity: bool) -> tuple[ModelAnswer, float | None, str]:
    photo = read_photo(path, model.info.resize.size)
    d = examine(photo, model).diagnosis
    measured = measure_photo(path, preview=photo).severity if severity else None
    answer = ModelAnswer(d.verdict, d.label, d.confidence, "; ".join(d.candidates), d.diseased)
    return answer, measured, perceptual_hash(photo.image).hex()


def _stored_answer(cells: Mapping[str, str]) -> ModelAnswer | None:
    """The answer in a table from the page or from `diagnose`, for a photo that is not at hand."""
    if cells.get("verdict") not in ("diagnosed", "unsure", "not_rice"):
        return None
    confidence: Any = None
    with suppress(ValueError):
        confidence = float(cells.get("confidence", "").replace(",", "."))
    diseased = {"true": True, "false": False}.get(cells.get("diseased", "").casefold())
    label = cells.get("label") if cells["verdict"] == "diagnosed" else None
    candidates = cells.get("candidates", "")
    return ModelAnswer(cells["verdict"], label or None, confidence, candidates, diseased)


def _decide(observations: Sequence[Observation], info: ModelInfo) -> list[str]:
    def claims(one: Observation) -> tuple[str, str, str]:
        conclusion = one.photo.columns.get("conclusion") if "verdict" in one.photo.columns else ""
        return one.photo.label, conclusion or "", one.answer.label or ""

    names = {name for one in observations for name in claims(one)} - {""}
    classes = match_names(names, info.crop == RICE, info.labels)
    # A number under `disease` is a score on some scale, not a class.
    scores = {n for n in names if classes[n] not in info.labels and not any(map(str.isalpha, n))}
    for one in observations:
        for name, source in zip(claims(one), get_args(Source), strict=True):
            if name and name not in scores:
                one.finding = _named(classes[name], source)
                break
        else:
            one.finding = _unnamed(one.answer)
    causes = {one.finding.cause for one in observations if one.finding.source == "confirmed"}
    strange = sorted(c for c in causes - {"", *info.labels} if not rice_problem(c))
    notes = [f"Each of these was counted as a disease: {some(map(repr, strange))}."] * bool(strange)
    if scores:
        notes.append(f"These name no class, and were ignored: {some(map(repr, sorted(scores)))}.")
    return notes


def _named(label: str, source: Source) -> Finding:
    if status := _PLAIN_WORDS.get(class_key(label)):
        return Finding(status, source=source)
    return (
        Finding("healthy", "", source) if is_healthy(label) else Finding("diseased", label, source)
    )


def _unnamed(answer: ModelAnswer) -> Finding:
    if answer.verdict == "unreadable":
        return Finding("unreadable")
    if answer.verdict == "not_rice":
        return Finding("not_rice")
    return Finding("diseased" if answer.diseased else "undecided")
