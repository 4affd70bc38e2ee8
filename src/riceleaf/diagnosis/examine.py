"""One photo through one model: the step that the command, the server and every score share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.diagnosis.quality import FLAWS, Flaw, find_flaw
from riceleaf.diagnosis.verdicts import Diagnosis, judge, unreadable
from riceleaf.model import Model, Reading
from riceleaf.model.metadata import ModelInfo
from riceleaf.photos import Photo, PhotoSteps


@dataclass(frozen=True)
class Examination:
    diagnosis: Diagnosis
    reading: Reading | None = None  # missing if the photo is unreadable
    failure: type[UnreadablePhotoError] | None = None  # why it is unreadable


def examine(photo: PhotoSteps, model: Model, path: str | None = None) -> Examination:
    """Run the model and judge. A bad photo gets a verdict, never an exception."""
    try:
        reading, flaw = read(photo, model)
    except UnreadablePhotoError as error:
        return Examination(unreadable(path, error.reason, model.info), failure=type(error))
    return Examination(judge_reading(path, reading, flaw, model.info), reading)


def read(
    photo: PhotoSteps, model: Model, change: tuple[str, Callable[[Photo], Photo]] | None = None
) -> tuple[Reading, Flaw | None]:
    """The network's outputs, and the photo's flaw. `change` is a stress, with its name."""

    def compute() -> dict[str, Any]:
        decoded = photo.decoded(size := model.info.resize.size)
        decoded = change[1](decoded) if change else decoded
        pixels = decoded.pixels(size)
        outputs = {
            name: value for name, value in vars(model.read(pixels)).items() if value is not None
        }
        return outputs | {"flaw": find_flaw(decoded, pixels) or ""}

    arrays = photo.arrays(("reading", model.digest, model.provider, change and change[0]), compute)
    flaw, familiarity = str(arrays.pop("flaw")), float(arrays.pop("familiarity"))
    return Reading(familiarity=familiarity, **arrays), next((f for f in FLAWS if f == flaw), None)


def judge_reading(
    path: str | None, reading: Reading, flaw: Flaw | None, info: ModelInfo
) -> Diagnosis:
    signs = [] if reading.signs is None else reading.signs.tolist()
    return judge(path, reading.probabilities.tolist(), reading.familiarity, flaw, info, signs)
