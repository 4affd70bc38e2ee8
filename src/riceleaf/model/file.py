"""The model file: one ONNX network that carries all that is needed to use it."""

import functools
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath
from riceleaf.model.metadata import FORMAT_VERSION, INFO_KEY, ModelInfo
from riceleaf.model.runtime import Session
from riceleaf.photos import Pixels

INPUT = "pixels"
OUTPUTS = ("probabilities", "features", "familiarity", "heatmap", "signs")
BUNDLED = Path(__file__).parents[1] / "bundled" / "default.onnx"
LITE = BUNDLED.with_name("lite.onnx")
_NAMED = {"default": BUNDLED, "lite": LITE}

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Reading:
    """What the network makes of one photo."""

    probabilities: Floats  # (classes,)
    features: Floats  # (features,)
    familiarity: float  # how like the training photos this one is
    heatmap: Floats | None = None  # (rows, columns) in 0-1, over the whole photo
    signs: Floats | None = None  # (signs,) probabilities


class Model:
    """An opened model file. Threads may share it.

    Args:
        path: A `model.onnx` that riceleaf wrote. Default: the bundled model.
    """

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

    @functools.cached_property
    def digest(self) -> str:
        """The SHA-256 of the file."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest()

    @property
    def has_heatmap(self) -> bool:
        return "heatmap" in self._outputs

    def read(self, pixels: Pixels) -> Reading:
        """Run one photo. Alone, so that its answer cannot depend on its neighbours.

        Args:
            pixels: 8-bit (size, size, 3), by the resize rule.
        """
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
    """Open a model, unless it is open already.

    Args:
        model: A file, a run's folder, or one of the package's: `default` or `lite`.
    """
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
