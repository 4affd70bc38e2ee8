"""`labels.csv`: the labels so far. It is the only record of them, and the user may edit it."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.paths import relative_path
from riceleaf.diseases.names import RICE, match_names, means_no_label
from riceleaf.inputs.locating import existing_file
from riceleaf.model.metadata import ModelInfo
from riceleaf.tables.reading import read_table
from riceleaf.tables.writing import FOR_EXCEL, write_csv

LABELS = "labels.csv"
SKIPPED = ""  # the label of a photo that the user passed over
MAX_NAME_LENGTH = 60
_COLUMNS = {"path": "path", "label": "label"}


def photo_id(photo: Path, out: Path) -> str:
    """A name for a photo that holds from one sitting to the next. Its order is a random one.

    Args:
        photo: The photo's file.
        out: The folder of the labels. The two may be moved together.
    """
    return hashlib.sha256(relative_path(photo.resolve(), out.resolve()).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Sheet:
    """A table's content, with the columns that the user added."""

    headers: dict[str, str] = field(default_factory=_COLUMNS.copy)  # by `name_key`
    rows: dict[str, dict[str, str]] = field(default_factory=dict)  # by `photo_id`


def read_sheet(path: Path) -> Sheet:
    """Read a table of `path` and `label`. A missing file is an empty table.

    Args:
        path: The table's file.
    """
    if not path.exists():
        return Sheet()
    table = read_table(path, ["path"], ["label"])
    if "label" not in table.keys:
        raise RiceleafError(f"{path} has no column `label`. Add it, or choose another --out.")
    rows: dict[str, dict[str, str]] = {}
    for row in table.keyed_rows():
        cells = row.cells | {"path": row.cells["path"].replace("\\", "/")}
        if "\n" in cells["path"] + cells["label"]:
            raise RiceleafError(f"{row.origin}: a path or label spans lines. Is a quote unclosed?")
        if not cells["path"]:
            raise RiceleafError(f"{row.origin} names no photo. Give it a path, or remove it.")
        if rows.setdefault(photo_id(_photo(path.parent, cells), path.parent), cells) != cells:
            raise RiceleafError(f"{row.origin} lists {cells['path']} again. Keep one of its rows.")
    return Sheet({k: h for k, h in zip(table.keys, table.headings, strict=True) if k}, rows)


class LabelTable:
    """The table in a folder. A change is on disk before it is in `labels`.

    Args:
        out: The folder.
        info: The model's metadata, which decides how classes are spelled.
    """

    def __init__(self, out: Path, info: ModelInfo) -> None:
        self.path, self._info = out / LABELS, info
        self.labels: dict[str, str] = {}  # by `photo_id`; replaced at each change, never edited
        self._sheet, self._stamp = Sheet(), self._stamp_on_disk()
        self._adopt(read_sheet(self.path))

    @property
    def paths(self) -> dict[str, Path]:
        """The photo of each row, by `photo_id`."""
        return {id_: _photo(self.path.parent, row) for id_, row in self._sheet.rows.items()}

    def refresh(self) -> None:
        """Take up what another program has saved in the file, so that no write undoes it."""
        if (stamp := self._stamp_on_disk()) != self._stamp:
            self._adopt(read_sheet(self.path))
            self._stamp = stamp

    def class_name(self, typed: str) -> str:
        """The class that a typed name stands for: one that exists, or else a new one.

        Args:
            typed: The name as the user spelled it.
        """
        name = " ".join(typed.split())
        if means_no_label(name):
            raise UsageError(f"{name!r} is read as no label. Skip the photo, or name a class.")
        if len(name) > MAX_NAME_LENGTH:
            raise UsageError(f"A class name has {MAX_NAME_LENGTH} characters at most.")
        return self._spellings([name], self.labels.values())[name]

    def save(self, labels: Mapping[Path, str | None]) -> None:
        """Write some labels, all or none.

        Args:
            labels: Each photo's class, or `SKIPPED`, or None to take its label back.
        """
        self.refresh()
        out, rows = self.path.parent, dict(self._sheet.rows)
        for photo, label in labels.items():
            id_ = photo_id(photo, out)
            rows[id_] = {"path": relative_path(photo, out)} | rows.get(id_, {})
            rows[id_]["label"] = label or SKIPPED
            if label is None and not _has_notes(rows[id_]):
                del rows[id_]
        self._write(replace(self._sheet, rows=rows))

    def merge(self, sheet: Sheet) -> int:
        """Take over the rows that the user has filled in, and return how many there were.

        Args:
            sheet: A table from the same folder.
        """
        filled = {id_: row for id_, row in sheet.rows.items() if row["label"] or _has_notes(row)}
        rows = dict(self._sheet.rows)
        for id_, row in filled.items():
            rows[id_] = {"label": SKIPPED} | rows.get(id_, {}) | {k: v for k, v in row.items() if v}
        if filled:
            self._write(Sheet(self._sheet.headers | sheet.headers, rows))
        return len(filled)

    def _write(self, sheet: Sheet) -> None:
        cells = ([row.get(key, "") for key in sheet.headers] for row in sheet.rows.values())
        try:
            write_csv(self.path, [list(sheet.headers.values()), *cells], FOR_EXCEL)
        except OSError as error:
            raise RiceleafError(
                f"{self.path} cannot be written: {error.strerror}. If another program has it "
                "open, close that."
            ) from error
        self._stamp = self._stamp_on_disk()
        self._adopt(sheet)

    def _adopt(self, sheet: Sheet) -> None:
        names = {row["label"] for row in sheet.rows.values()}
        spellings = self._spellings(name for name in names if not means_no_label(name))
        self.labels = {id_: spellings.get(row["label"], SKIPPED) for id_, row in sheet.rows.items()}
        self._sheet = sheet

    def _spellings(self, names: Iterable[str], in_use: Iterable[str] = ()) -> dict[str, str]:
        return match_names(names, self._info.crop == RICE, [*in_use, *self._info.labels])

    def _stamp_on_disk(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_mtime_ns, status.st_size)


def _has_notes(row: Mapping[str, str]) -> bool:
    return any(cell for key, cell in row.items() if key not in _COLUMNS)


def _photo(folder: Path, row: Mapping[str, str]) -> Path:
    return existing_file(folder, row["path"]) or folder / os.fsdecode(row["path"].encode())
