"""The model file: one ONNX network that carries all that is needed to use it."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from riceleaf.errors import RiceleafError, UsageError
from riceleaf.files import StrPath
from riceleaf.photos import Pixels
from riceleaf.runtime import Session

FORMAT_VERSION = 1
INFO_KEY = "riceleaf"  # metadata entries of the ONNX file
SEEN_KEY = "riceleaf.seen"
CENTRES_KEY = "riceleaf.centres"
INPUT = "pixels"
OUTPUTS = ("probabilities", "features", "familiarity", "heatmap")
BUNDLED = Path(__file__).parent / "bundled" / "default.onnx"
LITE = BUNDLED.with_name("lite.onnx")
_NAMED = {"default": BUNDLED, "lite": LITE}

Floats = NDArray[np.float32]


class Resize(BaseModel):
    """Stretch the whole upright photo to a square with an antialiasing bilinear filter."""

    rule: Literal["stretch-bilinear"] = "stretch-bilinear"
    size: int = Field(gt=0, le=2048)


class Thresholds(BaseModel):
    diagnose: dict[str, float] = Field(
        default={}, description="Least confidence for each class. Others are never diagnosed."
    )
    familiar: float = Field(default=-1.0, description="Below this familiarity, no class fits.")
    rice: float = Field(default=-1.0, description="Below this familiarity, it is not rice.")
    candidate_mass: float = Field(
        default=0.9, description="Up to three candidates are listed, until they sum to this."
    )


class Card(BaseModel):
    """What the model learned from, how it was measured, and where it stops."""

    data: dict[str, Any] = {}
    recipe: dict[str, Any] = {}
    results: dict[str, Any] = {}
    parameters: int = 0
    limits: list[str] = []


class ModelInfo(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    crop: Annotated[str, Field(description="Rice advice applies only where this is `rice`.")]
    labels: list[str] = Field(min_length=2)
    resize: Resize
    thresholds: Thresholds = Thresholds()
    card: Card = Card()


@dataclass(frozen=True)
class Reading:
    """What the network makes of one photo."""

    probabilities: Floats  # (classes,)
    features: Floats  # (features,)
    familiarity: float  # how like the training photos this one is
    heatmap: Floats | None = None  # (rows, columns) in 0-1, over the whole photo


class Model:
    """An opened model file. Threads may share it."""

    def __init__(self, path: StrPath = BUNDLED) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise UsageError(f"There is no model file at {self.path}.")
        network = self.path.read_bytes()
        try:
            self._session = Session(network)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise RiceleafError(
                f"{self.path} is cut off, damaged or not an ONNX file: {error}"
            ) from error
        self.metadata, self.provider = self._session.metadata, self._session.provider
        self.info = self._read_info()
        self._outputs = [name for name in OUTPUTS if name in self._session.outputs]

    @property
    def has_heatmap(self) -> bool:
        return "heatmap" in self._outputs

    def read(self, pixels: Pixels) -> Reading:
        """Run one photo. Alone, so that its answer cannot depend on its neighbours."""
        batch = self._session.run(self._outputs, {INPUT: pixels[np.newaxis]})
        probabilities, features, familiarity, *heatmap = (output[0] for output in batch)
        return Reading(probabilities, features, float(familiarity), *heatmap)

    def _read_info(self) -> ModelInfo:
        if INFO_KEY not in self.metadata:
            raise RiceleafError(
                f"{self.path} is an ONNX file, but not a riceleaf model: it names no labels or "
                "resize rule. Use a model.onnx that riceleaf wrote."
            )
        try:
            info = json.loads(self.metadata[INFO_KEY])
            if info["format_version"] > FORMAT_VERSION:
                raise RiceleafError(
                    f"{self.path} has the newer format {info['format_version']}; this riceleaf "
                    f"reads up to {FORMAT_VERSION}. Upgrade riceleaf."
                )
            return ModelInfo.model_validate(info)
        except (json.JSONDecodeError, ValidationError, KeyError, TypeError) as error:
            raise RiceleafError(f"The metadata of {self.path} is damaged: {error}") from error


def open_model(model: Model | StrPath | None = None) -> Model:
    """A model from a file or a run's folder, or one of the package's: `default` or `lite`."""
    if isinstance(model, Model):
        return model
    if model is None:
        return _bundled(BUNDLED)
    file = Path(model) / "model.onnx" if Path(model).is_dir() else Path(model)
    if str(model) in _NAMED and not file.is_file():  # a user's own run of that name comes first
        return _bundled(_NAMED[str(model)])
    return Model(file)


@functools.cache
def _bundled(path: Path) -> Model:
    return Model(path)
