"""Every change to the labels, in a file that only grows. Each earlier version follows from it."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from riceleaf.labelling.sheet import Cells

HISTORY = "label-history.jsonl"

Rows = dict[str, Cells]  # by a key that a row keeps for life, even if its photo is moved
Changes = Mapping[str, Cells | None]  # whole rows, or None for those that are removed


class Save(BaseModel):
    """What a spreadsheet saved, as changes to the copy that it held."""

    version: str  # from which that copy was taken
    modified_ns: int
    rows: Changes


class Entry(BaseModel):
    version: str
    time: str
    by: str  # "page", "riceleaf" or the name of a table
    rows: Changes = {}
    classes: list[str] = []  # those that were first named here
    save: Save | None = None


class History:
    def __init__(self, out: Path) -> None:
        self.path = out / HISTORY
        self.entries: list[Entry] = []
        self.rows: Rows = {}  # as they are now
        self.classes: list[str] = []  # in the order in which they were first named
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValidationError):  # a power cut can leave half a line, never confirmed
                self._replay(Entry.model_validate_json(line))

    def add(self, by: str, **fields: object) -> None:
        """Returns once the entry is on disk."""
        # The letter keeps a spreadsheet from reading the version as a number.
        stamp = {"version": f"v{secrets.token_hex(5)}", "time": f"{datetime.now():%Y-%m-%d %X}"}
        entry = Entry.model_validate(stamp | {"by": by} | fields)
        with self.path.open("ab") as file:
            start = b"\n" if file.tell() else b""
            file.write(start + entry.model_dump_json(exclude_defaults=True).encode())
            file.flush()
            os.fsync(file.fileno())
        self._replay(entry)

    def copy_of(self, version: str, modified_ns: int) -> Rows | None:
        """What a spreadsheet that opened this version held before the save at that time.

        It may have saved before, and those edits must not be taken as new ones again.
        """
        rows: Rows = {}
        reached = False
        for entry in self.entries:
            if not reached:
                _apply(rows, entry.rows)
                reached = entry.version == version
            elif (save := entry.save) and save.version == version:
                _apply(rows, save.rows if save.modified_ns <= modified_ns else {})
        return rows if reached else None

    def every_row(self) -> list[tuple[str, Cells]]:
        """Each state that any row has had, with its key, from the oldest on."""
        return [(key, row) for entry in self.entries for key, row in entry.rows.items() if row]

    def _replay(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.classes += entry.classes
        _apply(self.rows, entry.rows)


def _apply(rows: Rows, changes: Changes) -> None:
    for key, row in changes.items():
        if row is None:
            rows.pop(key, None)
        else:
            rows[key] = row
