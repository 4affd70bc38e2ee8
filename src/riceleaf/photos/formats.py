"""Which format a file has, by its content, and what its header says."""

import importlib
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath
from typing import IO

import pillow_heif
from PIL import ExifTags, Image, ImageFile

from riceleaf.core.errors import PhotoTooLargeError, UnreadablePhotoError
from riceleaf.core.files import RAW_SUFFIXES
from riceleaf.core.tree import open_file
from riceleaf.photos.jpeg import open_jpeg
from riceleaf.photos.png import open_png

pillow_heif.register_heif_opener()

MAX_PIXELS = 250_000_000  # above the 200-megapixel phones
MAX_SIDE = 100_000
MAX_PAGES = 10_000
# Pillow's plugins raise all of these on damaged bytes.
DAMAGE = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError),
    *(TypeError, LookupError, ArithmeticError, struct.error),
)

_PLUGINS = {
    "JPEG": "PIL.JpegImagePlugin",
    "PNG": "PIL.PngImagePlugin",
    "WEBP": "PIL.WebPImagePlugin",
    "AVIF": "PIL.AvifImagePlugin",
    "HEIF": "pillow_heif",
    "TIFF": "PIL.TiffImagePlugin",
    "BMP": "PIL.BmpImagePlugin",
    "GIF": "PIL.GifImagePlugin",
}
_OPENERS: dict[str, Callable[[IO[bytes]], ImageFile.ImageFile]] = {
    "JPEG": open_jpeg,
    "PNG": open_png,
}
_RAW = "This is a camera raw file, which riceleaf cannot read. Export it as a JPEG."
_RAW_STARTS = (b"FUJIFILMCCD-RAW", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FOVb")
_RAW_AT_BYTE_8 = (b"CR\x02", b"crx ")  # Canon's two formats


def open_image(
    stream: IO[bytes], max_pixels: int = MAX_PIXELS, page: int = 1
) -> ImageFile.ImageFile:
    """Read a photo's header. `Image.open` would apply Pillow's global limit of 179 megapixels."""
    stream.seek(0)
    start = stream.read(32)
    if not start:
        raise UnreadablePhotoError("The file is empty.")
    if start.startswith(_RAW_STARTS) or start[8:].startswith(_RAW_AT_BYTE_8):
        raise UnreadablePhotoError(_RAW)
    named_raw = PurePath(str(getattr(stream, "name", ""))).suffix.lower() in RAW_SUFFIXES
    for name, module in _PLUGINS.items():
        importlib.import_module(module)  # one by one, as `Image.init` would import some forty
        plugin, accepts = Image.OPEN[name]
        if not accepts or accepts(start) is not True:
            continue
        if name == "TIFF" and (named_raw or _has_raw_tags(stream)):
            raise UnreadablePhotoError(_RAW)
        stream.seek(0)
        try:
            image = _OPENERS[name](stream) if name in _OPENERS else plugin(stream, "")
        except SyntaxError:
            if name == "AVIF":  # it shares brands with HEIF, which comes next
                continue
            raise
        if name == "TIFF" and not any(islice(_pages(image), page - 1, page)) and page > 1:
            raise UnreadablePhotoError(f"The file has no page {page}.")
        _check_size(image, max_pixels)
        return image
    raise UnreadablePhotoError(
        _RAW
        if named_raw
        else "The file is not a photo (JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP or GIF)."
    )


def read_header(stream: IO[bytes]) -> bytes:
    """The start of a file. An AVIF's colour codes and depth are there; Pillow drops them."""
    stream.seek(0)
    return stream.read(65_536)


def _has_raw_tags(stream: IO[bytes]) -> bool:
    """Most raw files are TIFFs with a thumbnail as their page and the sensor's data in a SubIFD."""
    stream.seek(0)
    with suppress(*DAMAGE):
        tags = Image.Exif()
        tags.load_from_fp(stream)
        return ExifTags.Base.DNGVersion in tags or (
            _is_thumbnail(tags) and ExifTags.Base.SubIFDs in tags
        )
    return False


def _is_thumbnail(tags: Image.Exif) -> bool:
    return bool(tags.get(ExifTags.Base.NewSubfileType, 0) & 1)


def pages(path: Path) -> list[Path]:
    """A path for each page of a TIFF file: `scan.tif`, `scan.tif#2` and so on."""
    found = [path]
    if path.suffix.lower() in (".tif", ".tiff"):
        # Whatever is wrong with the file is said when it is decoded.
        with (
            suppress(UnreadablePhotoError, Image.DecompressionBombError, *DAMAGE),
            open_file(path) as stream,
        ):
            image = open_image(stream)
            for _ in islice(_pages(image), 1, MAX_PAGES) if image.format == "TIFF" else ():
                found.append(path.with_name(f"{path.name}#{len(found) + 1}"))
    return found


def _pages(tiff: Image.Image) -> Iterator[Image.Image]:
    """Turn to each page that is no thumbnail. A file of thumbnails alone stays at its last."""
    with suppress(EOFError):
        while True:
            if not _is_thumbnail(tiff.getexif()):
                yield tiff
            tiff.seek(tiff.tell() + 1)


def _check_size(image: Image.Image, max_pixels: int) -> None:
    if image.width * image.height > max_pixels:
        limit = f"{max_pixels / 1e6:g} megapixels"
    elif max(image.size) > MAX_SIDE:
        limit = f"{MAX_SIDE:,} pixels a side"
    else:
        return
    raise PhotoTooLargeError(
        f"The photo has {image.width:,}×{image.height:,} pixels; the limit is {limit}."
    )
