"""From a photo's own colour space to sRGB."""

import functools
import io
import struct
from dataclasses import dataclass
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from riceleaf.photos.formats import read_header

_MAX_CACHED_BYTES = 1_000_000  # of a profile; a camera writes a few thousand
# HEIC and AVIF may have no profile, and name their colours by ITU-T H.273 codes (nclx).
_SRGB_PRIMARIES, _PQ, _HLG, _LINEAR = 1, 16, 18, 8
_PRIMARIES = {  # x and y of red, green and blue
    _SRGB_PRIMARIES: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    11: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # DCI-P3
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_D65 = (0.3127, 0.3290)
_WHITE_NITS = 203  # of paper in an HDR picture, by ITU-R BT.2408

_Floats = NDArray[np.floating]


@dataclass(frozen=True)
class ColourSpace:
    """A file's colour space: its ICC profile if it has one, or else its nclx codes."""

    profile: bytes | None = None
    primaries: int = _SRGB_PRIMARIES
    transfer: int = 13  # sRGB's curve

    @classmethod
    def of(cls, image: Image.Image, stream: IO[bytes] | None = None) -> Self:
        """Of an opened image. Pillow drops an AVIF's codes, so they are read from `stream`."""
        if profile := image.info.get("icc_profile"):
            return cls(profile)
        if nclx := image.info.get("nclx_profile"):
            return cls(None, nclx["color_primaries"], nclx["transfer_characteristics"])
        header = read_header(stream) if stream and image.format == "AVIF" else b""
        if codes := header.partition(b"colrnclx")[2][:4]:
            return cls(None, *struct.unpack(">HH", codes))
        return cls()

    def to_srgb(self, image: Image.Image) -> Image.Image:
        """A new RGB image. Colours that sRGB cannot show are clipped."""
        if self.profile:
            build = _cached_transform if len(self.profile) < _MAX_CACHED_BYTES else _transform
            if transform := build(self.profile, image.mode):
                return image.point(transform)
        image = image.convert("RGB")
        primaries = self.primaries if self.primaries in _PRIMARIES else _SRGB_PRIMARIES
        if primaries == _SRGB_PRIMARIES and self.transfer not in (_PQ, _HLG, _LINEAR):
            return image
        light = _to_light(np.arange(256) / 255, self.transfer).astype(np.float32)
        matrix = np.linalg.solve(_to_xyz(_SRGB_PRIMARIES), _to_xyz(primaries)).astype(np.float32)
        pixels = np.array(image)
        for row in np.array_split(pixels, len(pixels) // 64 + 1):  # floats take much memory
            linear = (light[row] @ matrix.T).clip(0, 1)
            curve = np.where(
                linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055
            )
            row[:] = (255 * curve).round()
        return Image.fromarray(pixels)


def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a broken profile, which browsers also ignore."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None


_cached_transform = functools.lru_cache(16)(_transform)  # a phone's photos all share one profile


def _to_light(signal: _Floats, transfer: int) -> _Floats:
    """Linear light, where 1 is white. Any other curve is treated as sRGB's, as in browsers."""
    if transfer == _LINEAR:
        return signal
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        share = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return np.asarray(share ** (1 / 0.1593017578125) * 10_000 / _WHITE_NITS)
    if transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper) / 0.26496  # white is a signal of 0.75
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: int) -> _Floats:
    *colours, white = ([x / y, 1, (1 - x - y) / y] for x, y in (*_PRIMARIES[primaries], _D65))
    matrix = np.transpose(colours)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
