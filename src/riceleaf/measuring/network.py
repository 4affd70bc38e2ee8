"""Where the bundled network sees a leaf: the near one in a field, or each that is laid out."""

import functools
import math

import numpy as np
from PIL import Image

from riceleaf.model import BUNDLED, Floats
from riceleaf.model.runtime import Session
from riceleaf.photos import Pixels

NETWORK = BUNDLED.with_name("outline.onnx")
SIDE = 224  # it is shown about this many pixels squared
STRIDE = 32  # each side must be a multiple of this


def leaf_map(pixels: Pixels) -> Floats:
    """The probability that each place is part of a leaf, on a coarse grid over the whole photo."""
    zoom = SIDE / math.sqrt(pixels[..., 0].size)
    cells = [int(side * zoom / STRIDE + 0.5) for side in pixels.shape[1::-1]]
    size = (STRIDE * np.clip(cells, 2, 32)).tolist()
    small = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
    return np.asarray(_session().run(["leaf"], {"pixels": small[None]})[0][0])


@functools.cache
def _session() -> Session:
    return Session(NETWORK.read_bytes(), threads=1)  # it is too small to gain from more
