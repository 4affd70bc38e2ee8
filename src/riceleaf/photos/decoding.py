"""From an opened file to its pixels, in the way that each format needs."""

from typing import IO

import numpy as np
from PIL import Image, ImageChops, ImageFile

from riceleaf.core.errors import PhotoTooLargeError
from riceleaf.photos.formats import open_image
from riceleaf.photos.jpeg import load_jpeg

STRIP_PIXELS = 1_000_000  # large images are worked on in strips, to copy little at a time
LARGE_WEBP_PIXELS = 25_000_000
_SENSOR_DEPTHS = {8: range(1, 9), 10: (9, 10), 12: (11, 12), 14: (14,)}  # by the bits in use


def decode(image: ImageFile.ImageFile, stream: IO[bytes], side: int) -> Image.Image:
    """Decode an opened file. A JPEG may come back reduced, to at least `side` pixels a side."""
    if image.format == "JPEG":
        return load_jpeg(image, stream, side)
    if image.format == "WEBP" and image.width * image.height > LARGE_WEBP_PIXELS:
        return _decode_large_webp(image, stream)
    sixteen_bit_colour = any(
        _raw_mode(tile).startswith(("RGB;16", "RGBA;16")) for tile in image.tile
    )
    image.load()
    if sixteen_bit_colour and image.format in ("PNG", "TIFF"):
        _stretch_sensor_values(image, stream)
    return image


def bits_in_use(brightest: int) -> int:
    """How many of its 16 bits an image uses. Scientific cameras often fill only 10, 12 or 14."""
    used = brightest.bit_length()
    return next((depth for depth, fits in _SENSOR_DEPTHS.items() if used in fits), 16)


def _decode_large_webp(image: ImageFile.ImageFile, stream: IO[bytes]) -> Image.Image:
    """Pillow's decoder keeps four copies of the pixels, and libwebp's plain one keeps one."""
    import webp

    if getattr(image, "is_animated", False):
        limit = f"{LARGE_WEBP_PIXELS / 1e6:g} megapixels"
        raise PhotoTooLargeError(f"The limit for an animated WebP is {limit}.")
    stream.seek(0)
    try:
        decoded = Image.fromarray(webp.WebPData.from_buffer(stream.read()).decode())
    except webp.WebPError as error:
        raise OSError(str(error)) from error
    decoded.info = image.info
    return decoded


def _stretch_sensor_values(image: Image.Image, stream: IO[bytes]) -> None:
    """Pillow keeps only the high byte of 16-bit colour. If that is too dim, add the low one."""
    levels = np.reshape(image.histogram(), (-1, 256))[:3]
    brightest = int(np.flatnonzero(levels.any(axis=0))[-1])
    shift = 16 - bits_in_use(brightest << 8 | 0xFF)
    if not shift:
        return
    low = open_image(stream)
    low.seek(image.tell())
    low.tile = [_with_bytes_swapped(tile) for tile in low.tile]
    bands, rows = len(image.getbands()), STRIP_PIXELS // image.width
    raised = [min(level << shift, 255) for level in range(256)] * bands
    lowered = [level >> (8 - shift) for level in range(256)] * bands
    for top in range(0, image.height, rows):
        box = (0, top, image.width, min(top + rows, image.height))
        image.paste(
            ImageChops.add(image.crop(box).point(raised), low.crop(box).point(lowered)), box
        )


def _raw_mode(tile: ImageFile._Tile) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) else tile.args)


def _with_bytes_swapped(tile: ImageFile._Tile) -> ImageFile._Tile:
    mode = _raw_mode(tile)
    swapped = mode[:-1] + ("L" if mode.endswith("B") else "B")
    return tile._replace(
        args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped
    )
