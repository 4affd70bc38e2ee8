"""Whether a `.tflite` file, in LiteRT's own interpreter, answers as the ONNX file does."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from riceleaf.core.errors import RiceleafError
from riceleaf.core.threads import CPUS
from riceleaf.model import INPUT, OUTPUTS, Model
from riceleaf.photos import Pixels

TOLERANCE = 0.001  # of an output's largest value, if that is above 1


@dataclass(frozen=True)
class Agreement:
    pictures: int
    same_top_class: int
    gaps: dict[str, float]  # the largest difference in each output


def check_agreement(network: bytes, model: Model, pictures: Iterable[Pixels]) -> Agreement:
    """Compare every output on every picture, and raise an error at the first that differs."""
    with _in_litert():
        run = Interpreter(model_content=network, num_threads=CPUS).get_signature_runner()
    gaps: dict[str, float] = {}
    same = []
    for pixels in pictures:
        reading = model.read(pixels)
        with _in_litert():
            outputs = run(**{INPUT: pixels[np.newaxis]})
        for name in OUTPUTS:
            if (value := getattr(reading, name)) is not None:
                gap = _gap(name, np.array([value]), outputs.get(name))
                gaps[name] = max(gap, gaps.get(name, 0))
        same.append(reading.probabilities.argmax() == outputs["probabilities"].argmax())
    return Agreement(len(same), int(sum(same)), gaps)


def _gap(name: str, expected: np.ndarray, given: np.ndarray | None) -> float:
    if given is None or given.shape != expected.shape:
        raise RiceleafError(f"The converted model lost or reshaped `{name}`, so it is not kept.")
    gap = float(np.abs(given - expected).max())
    if not gap <= TOLERANCE * max(1, np.abs(expected).max()):  # NaN fails too
        raise RiceleafError(
            f"The converted model differs from the ONNX file by {gap:.2g} in `{name}`, so it is "
            "not kept. Choose another architecture, or use the ONNX file in your app."
        )
    return gap


@contextmanager
def _in_litert() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise RiceleafError(
            f"LiteRT cannot run the converted model, so it is not kept: {cause}"
        ) from error
