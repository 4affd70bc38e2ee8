"""Photos on which no answer should be trusted, whatever the network says."""

from typing import Literal, get_args

import numpy as np

from riceleaf.photos import Photo, Pixels

Flaw = Literal["tiny", "dark", "blank", "greyscale"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)

FLAW_SIZE = 224  # the levels below hold at this size. A larger one shows more of the noise
MIN_SIDE_PIXELS = 24
DARK_LEVEL = 40  # of 255, as are the next two
CONTRAST_LEVEL = 12
COLOUR_LEVEL = 10
MIN_SHARE = 0.002  # a thin leaf far from the camera still fills more of the photo


def find_flaw(photo: Photo, pixels: Pixels) -> Flaw | None:
    """What makes a photo useless, if anything does."""
    if min(photo.width, photo.height) < MIN_SIDE_PIXELS:
        return "tiny"
    channels = np.ascontiguousarray(pixels.reshape(-1, 3).T)  # (3, pixels)
    brightest = channels.max(axis=0)
    if np.mean(brightest > DARK_LEVEL) < MIN_SHARE:
        return "dark"
    deviation = np.abs(channels - channels.mean(axis=1, keepdims=True, dtype=np.float32))
    if np.mean(deviation.max(axis=0) > CONTRAST_LEVEL) < MIN_SHARE:
        return "blank"
    if np.mean(brightest - channels.min(axis=0) > COLOUR_LEVEL) < MIN_SHARE:
        return "greyscale"
    return None
