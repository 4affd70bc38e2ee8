"""What each photo shows. A person's word outranks the app's questions, and those the model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.dataset.duplicates.store import FrameStore
from riceleaf.dataset.samples import inspect_photo
from riceleaf.diagnosis.examine import judge_reading, read
from riceleaf.diseases.counting import Finding, find
from riceleaf.diseases.names import RICE, match_names
from riceleaf.inputs.observation import Answer, Observation
from riceleaf.measuring.run import READ_SIZE, severity_of
from riceleaf.model import Model
from riceleaf.model.metadata import ModelInfo
from riceleaf.photos import PhotoSteps


@dataclass
class SurveyPhoto(Observation):
    """A row of `photos.csv`."""

    finding: Finding = field(default=Finding("unreadable"))
    keeps_answer: bool = False  # the phone's answer stands, as the phone saw the original photo
    corrected_severity: float | None = None  # typed into an earlier `photos.csv`
    digest: str = ""  # empty if the file was not read
    perceptual_hash: bytes = b""  # empty unless its copies are to be searched for
    group: int | None = None  # shared by copies and bursts; None if it is not counted

    @property
    def counted_severity(self) -> float | None:
        figures = self.corrected_severity, self.severity, self.measured
        return next((percent for percent in figures if percent is not None), None)


def examine_photos(
    photos: Sequence[SurveyPhoto],
    model: Model,
    *,
    severity: bool,
    searched: Collection[int],
    store: FrameStore,
) -> None:
    """Diagnose and measure each photo, and describe those whose `id()` is in `searched`."""

    def examine(one: SurveyPhoto) -> None:
        photo = PhotoSteps(one.path, larger=[model.info.resize.view_size, *[READ_SIZE] * severity])
        try:
            if id(one) in searched:
                sample = inspect_photo(Observation(one.path), photo, store)
                one.digest, one.perceptual_hash = sample.digest, sample.perceptual_hash
            if not one.keeps_answer:
                d = judge_reading(None, *read(photo, model), model.info)
                candidates = "; ".join(d.candidates)
                one.answer = Answer(
                    d.verdict, d.label, d.confidence, candidates, d.diseased, d.model, d.scene
                )
            # On paper, this figure is more exact than the phone's.
            is_panicle = one.answer and one.answer.scene == "panicle"
            if severity and not is_panicle and (percent := severity_of(photo)) is not None:
                one.measured = percent
        except UnreadablePhotoError as error:
            if not one.answer or (one.answer.verdict == "unreadable" and not one.check):
                one.remark(error.reason)

    for _ in track(map_ahead(examine, photos), "Diagnosing", len(photos)):
        pass


def add_findings(photos: Sequence[SurveyPhoto], info: ModelInfo) -> None:
    answers = [one.answer or Answer() for one in photos]
    claims = [(p.label, p.conclusion, a.label or "") for p, a in zip(photos, answers, strict=True)]
    classes = match_names({name for own in claims for name in own}, info.crop == RICE, info.labels)
    for one, own, answer in zip(photos, claims, answers, strict=True):
        one.finding = find([classes[n] for n in own], answer.verdict, answer.diseased, info.labels)
