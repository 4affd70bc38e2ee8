"""The model file: one ONNX network, with its labels, thresholds and card."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray
from pydantic import ValidationError

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath
from riceleaf.model.metadata import FORMAT_VERSION, INFO_KEY, ModelInfo
from riceleaf.model.runtime import Session
from riceleaf.photos import Pixels

INPUT = "pixels"
OUTPUTS = ("probabilities", "features", "familiarity", "heatmap", "signs", "scenes")
BUNDLED = Path(__file__).parents[1] / "bundled" / "default.onnx"
LITE = BUNDLED.with_name("lite.onnx")
_NAMED = {"default": BUNDLED, "lite": LITE}

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Reading:
    """The network's outputs for one photo."""

    probabilities: Floats  # (classes,)
    features: Floats  # (features,)
    familiarity: float  # how like the training photos this one is
    heatmap: Floats | None = None  # (rows, columns) in 0-1, over the whole photo
    signs: Floats | None = None  # (signs,) probabilities
    scenes: Floats | None = None  # (scenes,) probabilities


class Model:
    """An opened model file. Threads may share it.

    Args:
        path: A `model.onnx` that riceleaf wrote, its run's folder, `lite` or `default`.
    """

    def __init__(self, path: StrPath = BUNDLED) -> None:
        self.path = _find_file(path)
        if not self.path.is_file():
            raise UsageError(f"There is no model file at {self.path}.")
        network = self.path.read_bytes()
        self.digest = xxhash.xxh3_128_hexdigest(network)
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
        """Run one resized photo. In a batch, the other photos could change its rounding."""
        batch = self._session.run(self._outputs, {INPUT: pixels[np.newaxis]})
        outputs = {name: rows[0] for name, rows in zip(self._outputs, batch, strict=True)}
        return Reading(familiarity=float(outputs.pop("familiarity")), **outputs)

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
    """Like `Model`, but takes an open model too, and opens each bundled model only once."""
    if isinstance(model, Model):
        return model
    file = BUNDLED if model is None else _find_file(model)
    return _bundled(file) if file in _NAMED.values() else Model(file)


def _find_file(model: StrPath) -> Path:
    """A user's own run named `lite` or `default` comes before the bundled model."""
    file = Path(model) / "model.onnx" if Path(model).is_dir() else Path(model)
    return file if file.is_file() else _NAMED.get(str(model), file)


@functools.cache
def _bundled(path: Path) -> Model:
    return Model(path)
