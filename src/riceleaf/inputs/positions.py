"""Positions as people write them, in degrees on WGS 84."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from statistics import median_low

from riceleaf.diseases.names import means_no_label
from riceleaf.inputs.observation import Observation, Position

METRES_A_DEGREE = 111_200  # of latitude

_SIDES = {"latitude": ("N", "S", "NORTH", "SOUTH"), "longitude": ("E", "W", "EAST", "WEST")}
_NUMBER = r"\d+(?:\.\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-+NSEW]?)\s*(?P<degrees>{_NUMBER})[\s°º]*"
    rf"(?:(?<=[\s°º])(?P<minutes>{_NUMBER})[\s'’′]*"  # noqa: RUF001
    rf"(?:(?<=[\s'’′])(?P<seconds>{_NUMBER})[\s'\"”″]*)?)?(?P<after>[NSEW]?)"  # noqa: RUF001
)
# Two decimal numbers, perhaps with an altitude and an accuracy; or two angles with their sides.
_PAIRS = (
    re.compile(r"([-+]?\d+\.\d{2,})\s*[;, ]\s*([-+]?\d+\.\d{2,})(?:[;, ]+[-\d.]+){0,2}"),
    re.compile(r"([-+]?\d+,\d{3,})\s*[; ]\s*([-+]?\d+,\d{3,})"),
    re.compile(r"(\d[^NSEW]{2,30}[NS])[;, ]*(\d[^NSEW]{2,30}[EW])"),
    re.compile(r"(0\.0);(0\.0)"),  # Field Book's, from a phone with no fix
)
# GeoJSON and WKT, which put the longitude first.
_POINT = re.compile(r'(?:"coordinates":\s*\[|(?i:point ?z?) ?\()\s*([-\d.E]+)[,\s]+([-\d.E]+)')
_FINE_NUMBER = re.compile(r"\d[.,]\d{3}")


def is_hemisphere(cell: str, role: str) -> bool:
    return cell.upper() in _SIDES[role]


def split_position(cell: str) -> tuple[str, str] | None:
    """The latitude and the longitude in a cell that holds both."""
    if point := _POINT.search(cell):
        return point[2], point[1]
    bare = cell.removeprefix("geo:").strip("()[] ")
    found = next(filter(None, (pair.fullmatch(bare) for pair in _PAIRS)), None)
    return (found[1], found[2]) if found else None


def looks_like_position(cell: str) -> bool:
    """Also in a notation that is not read. Such a cell must not pass for the name of a site."""
    return bool(split_position(cell)) or len(_FINE_NUMBER.findall(cell)) > 1


def read_positions(
    cells: Callable[[str], list[str]],
    header: Callable[[str], str],
    rows: Sequence[int],
    photos: Sequence[Observation],
) -> None:
    """Set each photo's position from its row. `cells` and `header` give the column of a role."""
    roles = ("position", "latitude", "longitude", "latitude_side", "longitude_side")
    columns = list(map(cells, roles))
    order = -1 if re.search("lo?ng?.*lat", header("position").lower()) else 1
    # A header such as `Latitude (S)` holds for its whole column.
    stated = [re.search(r"[(\[]\W*([SW])(outh|est)?[)\]]|$", header(role)) for role in roles[1:3]]
    sides = [found and found[1] for found in stated]
    for at, photo in zip(rows, photos, strict=True):
        both, north, east, north_side, east_side = (column[at] for column in columns)
        if not (north or east):
            north, east = (split_position(both) or (both, ""))[::order]
        try:
            north, east = (
                _on_side(north, north_side or sides[0]),
                _on_side(east, east_side or sides[1]),
            )
            photo.position = read_position(north, east)
        except ValueError as error:
            photo.remark(str(error))


def read_position(north: str, east: str) -> Position | None:
    """None if the cells are blank, or 0, 0, as a phone without a fix writes."""
    if means_no_label(north) and means_no_label(east):
        return None
    latitude, longitude = _degrees(north, "NS"), _degrees(east, "EW")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise ValueError(f"Latitude {north!r} and longitude {east!r} are not a position.")
    return Position(latitude, longitude) if latitude or longitude else None


def centre(photos: Iterable[Observation]) -> Position | None:
    """The median position, which one stray fix cannot move."""
    known = [photo.position for photo in photos if photo.position]
    return Position(*map(median_low, zip(*known, strict=True))) if known else None


def metres_between(one: Position, other: Position) -> float:
    east = (one.longitude - other.longitude + 180) % 360 - 180
    east *= math.cos(math.radians((one.latitude + other.latitude) / 2))
    return METRES_A_DEGREE * math.hypot(one.latitude - other.latitude, east)


def _on_side(cell: str, side: str | None) -> str:
    return f"{cell} {side[0]}" if cell and side and not cell[-1].isalpha() else cell


def _degrees(text: str, hemispheres: str) -> float:
    """From `-7.25`, `7,25 S`, `7°15'00"S` or `7 deg 15' South`. NaN for anything else."""
    text = text.upper().replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("DEG", "°")
    with suppress(ValueError):
        return float(unicodedata.normalize("NFKC", text))
    angle = _ANGLE.fullmatch(re.sub("(?<=[NSEW])(ORTH|OUTH|AST|EST)", "", text))
    if not angle:
        return math.nan
    side = angle["before"] + angle["after"]
    degrees, minutes, seconds = (float(angle[n] or 0) for n in ("degrees", "minutes", "seconds"))
    sides = ("", "+", "-", *hemispheres, f"-{hemispheres[1]}")
    if side not in sides or max(minutes, seconds) >= 60:
        return math.nan
    size = degrees + minutes / 60 + seconds / 3600
    return -size if side[-1:] in ("-", hemispheres[1]) else size
