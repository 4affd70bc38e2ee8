"""Perceptual hashes: 32 bytes by which a model file knows its training photos again.

Model files store them, so this is a format. To make one, take the photo's grey values (Pillow's
mode "L") as floats, stretch them to 64×64 with Pillow's bilinear filter, and take the orthonormal
DCT-II. Bit 16·v + u, counted from the high bit of the first byte, is set if the coefficient of
vertical frequency v and horizontal frequency u, both below 16, exceeds 0.01.

Signs weigh faint detail as much as the outline, which tells one leaf on white paper from the next.
Flips and quarter turns only negate and transpose coefficients, so one hash serves for all eight.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import dctn

HASH_BYTES = 32
_SIDE = 64
_FREQUENCIES = 16
_ZERO = 0.01  # above rounding error, so that a blank photo has the same hash on every machine
_MAX_DIFFERING_BITS = 16  # different leaves in one pose on white paper begin to match at 20
_BLOCK = 1024  # hashes compared at once


def perceptual_hash(image: Image.Image) -> bytes:
    """The hash of an upright photo, which may have been reduced to about 128 pixels a side."""
    grey = image.convert("L").convert("F").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    waves = dctn(np.asarray(grey, np.float64), norm="ortho")[:_FREQUENCIES, :_FREQUENCIES]
    return np.packbits(waves > _ZERO).tobytes()


def recognised(hashes: Sequence[bytes], known: Sequence[bytes]) -> list[bool]:
    """Which photos are known ones, perhaps resized, recompressed, flipped or turned."""
    found = np.zeros(len(hashes), bool)
    # The product of two rows of ±1 is the bits that agree less the bits that differ.
    enough = 8 * HASH_BYTES - 2 * _MAX_DIFFERING_BITS
    for start in range(0, len(hashes), _BLOCK):
        poses = _poses(_signs(hashes[start : start + _BLOCK]))  # (8, hashes, bits)
        for at in range(0, len(known), _BLOCK):
            block = _signs(known[at : at + _BLOCK]).reshape(-1, 8 * HASH_BYTES)
            found[start : start + _BLOCK] |= (poses @ block.T).max(axis=(0, 2)) >= enough
    return [bool(one) for one in found]


def _signs(hashes: Sequence[bytes]) -> NDArray[np.float32]:
    bits = np.unpackbits(np.frombuffer(b"".join(hashes), np.uint8))
    return np.where(bits, 1, -1).astype(np.float32).reshape(len(hashes), _FREQUENCIES, _FREQUENCIES)


def _poses(signs: NDArray[np.float32]) -> NDArray[np.float32]:
    """The signs that the photos would have under each flip and quarter turn."""
    odd = np.resize(np.array([1, -1], np.float32), _FREQUENCIES)
    flips = [signs, signs * odd, signs * odd[:, None], signs * odd * odd[:, None]]
    return np.stack(flips + [flip.mT for flip in flips]).reshape(8, len(signs), -1)
