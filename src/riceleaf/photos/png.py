"""Open a PNG even if Pillow finds its metadata too large, such as an editor's long history."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from PIL import PngImagePlugin

_SIGNATURE_BYTES = 8
_METADATA = (b"iCCP", b"iTXt", b"zTXt", b"tEXt")
_MAX_DEFLATE_RATIO = 1032
_MAX_PROFILE_BYTES = 32_000_000


def open_png(stream: IO[bytes]) -> PngImagePlugin.PngImageFile:
    """Drop such metadata, but keep the profile. Pillow's limit is global, so we leave it alone."""
    try:
        image = PngImagePlugin.PngImageFile(stream, "")
        # Text may also follow the pixels, where Pillow would meet it only after decoding them.
        if not any(start > image.tile[0].offset for _, start, _ in _bulky_chunks(stream)):
            return image
    except ValueError:
        pass
    lean, profile, kept_from = io.BytesIO(), None, 0
    for kind, start, end in list(_bulky_chunks(stream)):
        stream.seek(kept_from)
        lean.write(stream.read(start - kept_from))
        if kind == b"iCCP":
            packed = stream.read(end - start)[8:].partition(b"\0")[2][1:]
            with suppress(zlib.error):
                profile = zlib.decompressobj().decompress(packed, _MAX_PROFILE_BYTES)
        kept_from = end
    stream.seek(kept_from)
    lean.write(stream.read())
    lean.seek(0)
    image = PngImagePlugin.PngImageFile(lean, "")
    image.info.setdefault("icc_profile", profile)
    return image


def _bulky_chunks(stream: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start and end of each chunk of metadata that could unpack past Pillow's limit."""
    start = stream.seek(_SIGNATURE_BYTES)
    while len(head := stream.read(8)) == 8:
        length, kind = struct.unpack(">I4s", head)
        if kind == b"IEND" or not kind.isalpha():
            return
        end = start + length + 12
        if kind in _METADATA and length * _MAX_DEFLATE_RATIO > PngImagePlugin.MAX_TEXT_CHUNK:
            yield kind, start, end
        start = stream.seek(end)
