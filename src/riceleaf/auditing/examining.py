"""What an audit needs from each photo's pixels."""

from dataclasses import dataclass

from riceleaf.auditing.flaws import flaw_of
from riceleaf.auditing.shortcuts import border_colours
from riceleaf.dataset.samples import Sample
from riceleaf.diagnosis.examine import read
from riceleaf.model import Floats, Model
from riceleaf.photos import PhotoSteps


@dataclass(frozen=True)
class Examined:
    flaw: str | None
    border_colours: list[float]
    embedding: Floats | None  # only a labelled photo needs one


def examine(sample: Sample, photo: PhotoSteps, model: Model) -> Examined:
    def compute() -> tuple[str | None, list[float]]:
        return flaw_of(photo.decoded()), border_colours(photo.decoded().image).tolist()

    flaw, colours = photo.json(("flaw and border",), compute)
    return Examined(flaw, colours, read(photo, model)[0].features if sample.label else None)
