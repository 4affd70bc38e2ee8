"""When and where a photo was taken. Only `survey` may put a position in its results."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.core.tree import open_file
from riceleaf.photos.formats import DAMAGE, open_image


@dataclass(frozen=True)
class Capture:
    """When and where a photo was taken. What its file does not say is None."""

    time: datetime | None = None  # the camera's local time, with its UTC offset if it gave one
    latitude: float | None = None  # degrees north
    longitude: float | None = None  # degrees east


def read_capture(path: str | os.PathLike[str]) -> Capture:
    """Read a photo's EXIF without decoding its pixels. An unreadable file gives an empty result."""
    failures = suppress(UnreadablePhotoError, Image.DecompressionBombError, *DAMAGE)
    with failures, open_file(Path(path)) as stream:
        # PNG's own `getexif` would decode the pixels in search of a late EXIF chunk.
        exif = Image.Image.getexif(open_image(stream))
        return Capture(_capture_time(exif), *_capture_position(exif))
    return Capture()


def _capture_time(exif: Image.Exif) -> datetime | None:
    """The `DateTime` tag is not used: editors set it to the time of saving."""
    tag = ExifTags.Base
    for time_tag, offset_tag in (
        (tag.DateTimeOriginal, tag.OffsetTimeOriginal),
        (tag.DateTimeDigitized, tag.OffsetTimeDigitized),
    ):
        with suppress(*DAMAGE):
            tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
            digits = " ".join(re.findall(r"\d+", tags[time_tag])[:6])  # separators vary
            time = datetime.strptime(digits, "%Y %m %d %H %M %S")
            with suppress(*DAMAGE):
                offset = str(tags.get(offset_tag, tags.get(tag.OffsetTime))).strip("\0 ")
                time = time.replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
            return time
    return None


def _capture_position(exif: Image.Exif) -> tuple[float, float] | tuple[None, None]:
    def degrees(parts: Any, hemisphere: str, signs: dict[str, int]) -> float:
        parts = parts if isinstance(parts, tuple) else (parts,)
        size = sum(abs(float(part)) / 60.0**place for place, part in enumerate(parts))
        return signs[str(hemisphere)[:1].upper()] * size

    with suppress(*DAMAGE):
        gps, tag = exif.get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
        north = degrees(gps[tag.GPSLatitude], gps[tag.GPSLatitudeRef], {"N": 1, "S": -1})
        east = degrees(gps[tag.GPSLongitude], gps[tag.GPSLongitudeRef], {"E": 1, "W": -1})
        # A phone without a fix writes zeros, or 0/0, which reads as NaN.
        if abs(north) <= 90 and abs(east) <= 180 and (north, east) != (0, 0):
            return north, east
    return None, None
