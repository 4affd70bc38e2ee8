"""The table behind `--signs`: what is visible on each photo, and where."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.tree import file_digest
from riceleaf.diseases.names import name_key
from riceleaf.diseases.signs import NO_SIGN, SIGNS, UNCLEAR
from riceleaf.tables.reading import read_table
from riceleaf.tables.table import Row

SIGN_NAMES = (NO_SIGN, *SIGNS, UNCLEAR)
_SIGN_OF = {name_key(sign): sign for sign in SIGN_NAMES}
_EDGES = ("left", "top", "right", "bottom")


@dataclass(frozen=True)
class Sighting:
    sign: str
    weight: float  # how sure it is
    box: tuple[float, ...]  # left, top, right and bottom in 0-1 of the upright photo, or empty


class SignTable:
    """A photo may have several rows. A row's `path` is the last parts of the photo's path."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UsageError(f"There is no table of signs at {path}.")
        table = read_table(path, ["sign"], ["path", "weight", *_EDGES])
        if "path" not in table.keys:
            raise RiceleafError(f"{path} has no column `path`.")
        self.path, self.digest = path, file_digest(path)
        self._rows: dict[tuple[str, ...], list[Sighting]] = defaultdict(list)
        for row in table.keyed_rows():
            if row.cells["sign"]:
                parts = PurePosixPath(row.cells["path"].replace("\\", "/")).parts
                self._rows[tuple(part for part in parts if part != "..")].append(_sighting(row))

    def of(self, photo: Path) -> list[Sighting]:
        """The rows of the longest path that matches the end of the photo's path."""
        parts = photo.absolute().parts
        endings = (parts[start:] for start in range(len(parts)))
        return next((self._rows[ending] for ending in endings if ending in self._rows), [])


def _sighting(row: Row) -> Sighting:
    if (sign := _SIGN_OF.get(name_key(row.cells["sign"]))) is None:
        raise RiceleafError(
            f"{row.origin}: {row.cells['sign']!r} is none of the signs {', '.join(SIGN_NAMES)}."
        )
    box = tuple(_share(row, edge) for edge in _EDGES if any(map(row.cells.get, _EDGES)))
    if box and not (box[0] <= box[2] and box[1] <= box[3]):
        raise RiceleafError(f"{row.origin}: the box's left or top lies beyond its right or bottom.")
    weight = _share(row, "weight") if row.cells.get("weight") else 1
    return Sighting(sign, max(weight, 1e-3), box)


def _share(row: Row, column: str) -> float:
    text = row.cells.get(column, "")
    try:
        value = float(text.replace(",", "."))  # from 0 to 1, a comma can only be a decimal one
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise RiceleafError(f"{row.origin}: {column} is {text!r}; write a number from 0 to 1.")
    return value
