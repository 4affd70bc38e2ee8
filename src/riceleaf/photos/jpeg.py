"""Decode a JPEG, and refuse one whose picture is incomplete.

The end marker does not show this. Some cameras leave it out of a whole file. Repair tools add it
to a cut file, and the decoder then fills the rest with grey and reports nothing.

libjpeg's strict mode cannot replace these checks. It refuses whole files with a harmless fault in
the header, and accepts a progressive file that is cut between two scans.
"""

import io
import random
import re
import threading
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import Image, ImageFile, JpegImagePlugin

from riceleaf.core.errors import UnreadablePhotoError

_CUT_OFF = "The file is cut off or damaged: part of the picture is missing."
_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # other than a restart within a scan
_START_OF_SCAN, _END = b"\xda", b"\xff\xd9"
_LOOKAHEAD = bytes(16)  # the decoder reads a little past what it needs
_NOISE = random.Random(0).randbytes(4096).replace(b"\xff", b"\x7f")
_FILL_LEVEL = 128
_RAISED_LIMIT = 256_000_000  # pixels, above any that `open_image` lets through
_raising = threading.Lock()


def open_jpeg(stream: IO[bytes]) -> ImageFile.ImageFile:
    """Read a JPEG's header, also that of a phone's 200 megapixels.

    Newer Pillows warn here from 89 megapixels, and refuse from 179. Only their global limit changes
    that, so it is raised for this moment.
    """
    with _raising:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, _RAISED_LIMIT
        try:
            return JpegImagePlugin.jpeg_factory(stream, "")
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def load_jpeg(image: Image.Image, stream: IO[bytes], side: int) -> Image.Image:
    """Decode at a reduced scale, keeping at least `side` pixels a side."""
    image.draft(None, (side, side))
    try:
        image.load()
        decoded = True
    except OSError:
        decoded = False
    progressive = "progressive" in image.info
    if decoded and not (progressive or _ends_in_fill(image, stream)):
        return image

    stream.seek(0)
    data = stream.read()
    scans = list(_scans(data))
    if not scans:
        raise UnreadablePhotoError(_CUT_OFF)
    end = scans[-1][1]
    # A download that stopped early can leave a file of full length that ends in zeros.
    body = data[:end] if end < len(data) else data.rstrip(b"\0").removesuffix(b"\xff")
    if progressive:
        whole = _all_scans_present([header for header, _ in scans], len(image.getbands()))
        if not whole or not (decoded or _last_scan_is_whole(body)):
            raise UnreadablePhotoError(_CUT_OFF)
        return image if decoded else _decode(body + _END, side)
    try:
        # With no marker to stop at, the decoder fails if it runs out of data.
        return _decode(body + _LOOKAHEAD, side)
    except OSError as error:
        raise UnreadablePhotoError(_CUT_OFF) from error


def _ends_in_fill(image: Image.Image, stream: IO[bytes]) -> bool:
    """A quick sign of a cut: a grey last pixel, or zeros where the end marker should be."""
    corner = np.array(image.getpixel((image.width - 1, image.height - 1)))
    stream.seek(-len(_LOOKAHEAD), io.SEEK_END)
    return bool(np.all(np.abs(corner - _FILL_LEVEL) <= 1)) or stream.read() == _LOOKAHEAD


def _scans(data: bytes) -> Iterator[tuple[bytes, int]]:
    """The header of each scan of the first picture, and where the scan's data ends."""
    marker, scanning = _MARKER.search(data, 2), False
    while marker and marker[0] != _END:
        start = marker.end()
        after = start + int.from_bytes(data[start : start + 2])
        kind, marker = marker[1], _MARKER.search(data, after)
        if kind == _START_OF_SCAN:
            scanning = True
            yield data[start + 2 : after], marker.start() if marker else len(data)
        elif scanning and kind not in b"\xc4\xdb\xdd\xfe":  # other data follows the picture
            return


def _all_scans_present(headers: list[bytes], components: int) -> bool:
    """Whether each of every component's 64 coefficients is sent down to its last bit."""
    finished = set()
    for header in headers:
        *named, first, last, bits = header[1:]
        if bits % 16 == 0:
            finished |= {(name, k) for name in named[::2] for k in range(first, last + 1)}
    return len(finished) >= 64 * components


def _last_scan_is_whole(body: bytes) -> bool:
    """Bytes added after a whole scan change no pixel."""
    return _decode(body + _END).histogram() == _decode(body + _NOISE + _END).histogram()


def _decode(data: bytes, side: int | None = None) -> Image.Image:
    image = open_jpeg(io.BytesIO(data))
    if side:
        image.draft(None, (side, side))
    image.load()
    return image
