"""Bytes to upright sRGB pixels: the only decoder, for training and diagnosis alike."""

import base64
import io
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from riceleaf.core.errors import PhotoTooLargeError, UnreadablePhotoError
from riceleaf.core.tree import open_file, page_of
from riceleaf.photos.colour import ColourSpace
from riceleaf.photos.decoding import STRIP_PIXELS, bits_in_use, decode
from riceleaf.photos.formats import DAMAGE, MAX_PIXELS, open_image
from riceleaf.photos.memory import room_to_decode

Pixels = NDArray[np.uint8]  # (height, width, 3)
Source = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Photo:
    """A decoded photo."""

    image: Image.Image  # upright RGB, perhaps smaller than the file
    width: int  # of the upright original
    height: int

    def pixels(self, size: int) -> Pixels:
        """The resize rule of every model: the whole photo, stretched to a square."""
        return np.asarray(self.image.resize((size, size), Image.Resampling.BILINEAR))

    def preview(self, side: int, quality: int) -> str:
        """A JPEG without metadata, at most `side` pixels a side, as a data URL."""
        image, stream = self.image.copy(), io.BytesIO()
        image.thumbnail((side, side))
        image.save(stream, "JPEG", quality=quality)
        return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"


def read_pixels(source: Source, size: int) -> Pixels:
    """Decode a photo straight to a model's input."""
    return read_photo(source, size).pixels(size)


def read_photo(source: Source, size: int, max_pixels: int = MAX_PIXELS) -> Photo:
    """Decode a photo for a caller that needs `size` pixels a side. A large one comes back reduced.

    A bad one raises `UnreadablePhotoError`, with the cause in words for the user.
    """
    return read_sizes(source, size, (), max_pixels)[size]


def read_sizes(
    source: Source, size: int, larger: Sequence[int], max_pixels: int
) -> dict[int, Photo]:
    """The photo for `size`, and for those of `larger` that the same decoding gives.

    That is all of them, unless it is a large JPEG: decoding one at a small scale is far quicker.
    """
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    with explaining_failures(path):
        if isinstance(source, Image.Image | np.ndarray):
            image = source if isinstance(source, Image.Image) else _from_array(source)
            image.load()
            return {size: _develop(image, image.size, ColourSpace.of(image), _side(size))}
        with io.BytesIO(source) if isinstance(source, bytes) else open_file(Path(source)) as stream:
            image = open_image(stream, max_pixels, page_of(path)[1] if path else 1)
            with room_to_decode(image, stream, max_pixels):
                try:
                    return _develop_sizes(image, stream, size, larger)
                finally:
                    image.close()  # its memory must be free before the next photo starts
                    del image


@contextmanager
def explaining_failures(path: Path | None) -> Iterator[None]:
    """Turn whatever reading a photo may raise into an `UnreadablePhotoError` that names it."""
    try:
        yield
    except UnreadablePhotoError as error:
        error.path = path
        raise
    except Image.DecompressionBombError as error:  # some formats keep Pillow's own limit
        raise PhotoTooLargeError(f"The photo is too large for its format: {error}", path) from error
    except MemoryError as error:
        cause = "There is not enough memory for this photo. Save it smaller, or as a JPEG."
        raise UnreadablePhotoError(cause, path) from error
    except DAMAGE as error:
        cause = f"The file is cut off or damaged: {error}"
        if isinstance(error, OSError) and error.strerror:
            cause = f"The file cannot be opened: {error.strerror}."
        raise UnreadablePhotoError(cause, path) from error


def _develop_sizes(
    image: ImageFile.ImageFile, stream: IO[bytes], size: int, larger: Sequence[int]
) -> dict[int, Photo]:
    full_size = image.size
    decoded, colours = decode(image, stream, _side(size)), ColourSpace.of(image, stream)
    sizes = {size, *(other for other in larger if other > size and decoded.size == full_size)}
    return {one: _develop(decoded, full_size, colours, _side(one)) for one in sizes}


def _side(size: int) -> int:
    """With this margin, resizing the result is close to resizing the original."""
    return math.ceil(size * 1.5)


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.size == 0 or array.ndim not in (2, 3) or array.shape[2:] not in ((), (3,), (4,)):
        raise UnreadablePhotoError(f"An array must be (height, width, 3), not {array.shape}.")
    if array.dtype == np.uint16:
        array = array * np.float32(255 / (2 ** bits_in_use(int(array.max())) - 1))
    elif not 0 <= array.min() <= array.max() <= 255:
        raise UnreadablePhotoError("An array must hold values from 0 to 255, or from 0.0 to 1.0.")
    elif array.dtype.kind == "f" and array.max() <= 1:
        array = array * 255
    return Image.fromarray(array if array.dtype == np.uint8 else array.round().astype(np.uint8))


def _develop(
    image: Image.Image, full_size: tuple[int, int], colours: ColourSpace, side: int
) -> Photo:
    """Reduce a decoded image, turn it upright and convert it to sRGB."""
    (width, height), turn = full_size, _turn_to_upright(image)
    image = _reduce(image, side)
    if turn is not None:
        stored, image = image.size, image.transpose(turn)
        width, height = (width, height) if image.size == stored else (height, width)
    image = colours.to_srgb(image)
    image.info.clear()  # EXIF holds the place where the photo was taken
    return Photo(image, width, height)


def _reduce(image: Image.Image, side: int) -> Image.Image:
    """Shrink by a whole factor, to opaque 8-bit pixels, with no copy at full size."""
    # The second term keeps a long, narrow image from staying huge.
    factor = max(1, min(image.size) // (2 * side), math.isqrt(math.prod(image.size)) // (8 * side))
    if image.mode in ("RGB", "CMYK", "L") and not image.has_transparency_data:
        return image.reduce(factor) if factor > 1 else image
    rows = factor * max(1, STRIP_PIXELS // (image.width * factor))
    boxes = [(0, y, image.width, min(y + rows, image.height)) for y in range(0, image.height, rows)]
    wide = image.mode.startswith(("I", "F"))
    white = (
        _white_level(image.mode, max(np.asarray(image.crop(box)).max() for box in boxes))
        if wide
        else 255
    )
    size = (math.ceil(image.width / factor), math.ceil(image.height / factor))
    reduced = Image.new("L" if wide else "RGB", size)
    for box in boxes:
        strip = image.crop(box)
        if wide:
            strip = _from_array((np.asarray(strip) / white).clip(0, 1))
        elif strip.has_transparency_data:
            paper = Image.new("RGBA", strip.size, "white")
            strip = Image.alpha_composite(paper, strip.convert("RGBA"))
        reduced.paste(strip.convert(reduced.mode).reduce(factor), (0, box[1] // factor))
    return reduced


def _white_level(mode: str, brightest: float) -> int:
    if mode == "F" and brightest <= 1:
        return 1
    return int(2 ** bits_in_use(int(brightest))) - 1


def _turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    """`ImageOps.exif_transpose` also rewrites the other tags, and fails on some cameras' own."""
    with suppress(*DAMAGE):
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None
