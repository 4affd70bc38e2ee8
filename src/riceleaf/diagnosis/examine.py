"""One photo through one model: the step that the command, the server and every score share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.diagnosis.quality import FLAW_SIZE, FLAWS, Flaw, find_flaw
from riceleaf.diagnosis.verdicts import Diagnosis, Scene, judge, scene_of, unreadable
from riceleaf.model import Floats, Model, Reading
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
        decoded, size = photo.decoded(model.info.resize.view_size), model.info.resize.size
        decoded = change[1](decoded) if change else decoded
        pixels = decoded.pixels(size)
        outputs = {
            name: value for name, value in vars(model.read(pixels)).items() if value is not None
        }
        coarse = pixels if size <= FLAW_SIZE else decoded.pixels(FLAW_SIZE)
        return outputs | {"flaw": find_flaw(decoded, coarse) or ""}

    arrays = photo.arrays(("reading", model.digest, model.provider, change and change[0]), compute)
    flaw, familiarity = str(arrays.pop("flaw")), float(arrays.pop("familiarity"))
    return Reading(familiarity=familiarity, **arrays), next((f for f in FLAWS if f == flaw), None)


def judge_reading(
    path: str | None, reading: Reading, flaw: Flaw | None, info: ModelInfo
) -> Diagnosis:
    classes, signs, scenes = map(_listed, (reading.probabilities, reading.signs, reading.scenes))
    return judge(path, classes, reading.familiarity, flaw, info, signs, scenes)


def scenes_of(readings: Iterable[Reading], info: ModelInfo) -> list[Scene | None]:
    """What each photo of the crop shows, under the thresholds of `info`."""
    return [scene_of(_listed(reading.scenes), info) for reading in readings]


def _listed(output: Floats | None) -> list[float]:
    return [] if output is None else output.tolist()
