"""What an audit needs from each photo's pixels."""

from dataclasses import dataclass

from riceleaf.auditing.flaws import flaw_of
from riceleaf.auditing.shortcuts import border_colours
from riceleaf.dataset.samples import Sample
from riceleaf.diagnosis.examine import read
from riceleaf.model import Model
from riceleaf.photos import PhotoSteps

_COSTLY_PIXELS = 500_000  # a smaller photo is decoded again in far less time than a model takes


@dataclass(frozen=True)
class Examined:
    flaw: str | None
    border_colours: list[float]


def examine(sample: Sample, photo: PhotoSteps, model: Model) -> Examined:
    def compute() -> tuple[str | None, list[float]]:
        return flaw_of(photo.decoded()), border_colours(photo.decoded().image).tolist()

    flaw, colours = photo.json(("flaw and border",), compute)
    # The model is needed only for one photo of each group, and the groups are not known yet.
    if sample.label and sample.width * sample.height > _COSTLY_PIXELS:
        read(photo, model)
    return Examined(flaw, colours)
