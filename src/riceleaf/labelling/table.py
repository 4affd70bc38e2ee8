"""The labels so far. The history is their record, and `labels.csv` a copy for the user to edit."""

import hashlib
import os
import secrets
import time
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UnreadablePhotoError, UsageError
from riceleaf.core.files import path_text, replacing
from riceleaf.core.guard import keep_original
from riceleaf.core.paths import relative_path
from riceleaf.core.progress import counted, note, some, track
from riceleaf.diseases.names import RICE, class_key, match_names, means_no_label
from riceleaf.inputs.kinds import DRAWN
from riceleaf.inputs.locating import existing_file
from riceleaf.labelling.history import Changes, History, Rows, Save
from riceleaf.labelling.merging import differences, merged, merged_without_base
from riceleaf.labelling.sheet import (
    DIGEST,
    LABEL,
    PATH,
    VERSION,
    Cells,
    Sheet,
    filled,
    has_notes,
    read_sheet,
    sheet_bytes,
)
from riceleaf.model.metadata import ModelInfo
from riceleaf.photos import PhotoSteps

LABELS = "labels.csv"
SKIPPED = ""  # the label of a photo that the user passed over
MAX_NAME_LENGTH = 60
_SAVING_SECONDS = 0.3  # a file that changed more recently may be only half saved


def photo_id(photo: Path, out: Path) -> str:
    """A name for a photo's file, from the folder of the labels. The names' order is random."""
    return hashlib.sha256(relative_path(photo.resolve(), out.resolve()).encode()).hexdigest()[:20]


class LabelTable:
    """The labels in the folder `out`. A change is on disk before it is in `labels`."""

    def __init__(self, out: Path, info: ModelInfo) -> None:
        self.path, self._info, self._history = out / LABELS, info, History(out)
        self.labels: dict[str, str] = {}  # by `photo_id`; replaced at each change, never edited
        self.classes: dict[str, int] = {}  # each with a place that it keeps for good
        self.news = ""  # what became of the last edits in a sheet
        self.unwritten: str | None = None  # why `labels.csv` is behind the history
        self._pile: Collection[Path] = ()  # where moved photos are looked for
        self._headings: dict[str, str] = {}
        self._order: list[str] = []  # the keys, as the user has sorted the rows
        self._written: Rows | None = {}  # what `labels.csv` holds, if it is known
        self._stamp: tuple[int, ...] | None = None
        self._id = cache(lambda written: photo_id(self._photo(written), out))
        self._adopt()
        self.refresh()

    @property
    def paths(self) -> dict[str, Path]:
        """The photo of each row, by `photo_id`."""
        return {self._id(row[PATH]): self._photo(row[PATH]) for row in self._history.rows.values()}

    @property
    def cells(self) -> dict[str, Cells]:
        """Each row, by `photo_id`."""
        return {self._id(row[PATH]): row for row in self._history.rows.values()}

    @property
    def drawn(self) -> set[str]:
        """The ids of the photos that are marked as drawn at random."""
        return {self._id(row[PATH]) for row in self._history.rows.values() if DRAWN in row}

    @property
    def ever_listed(self) -> set[str]:
        """The ids of the photos that have a row, or had one."""
        return set(self._keys())

    def refresh(self) -> None:
        """Take up what another program has saved in `labels.csv`, and bring that up to date."""
        if (stamp := self._stamp_on_disk()) != self._stamp:
            while not stamp or 0 <= time.time() - stamp[0] / 1e9 < _SAVING_SECONDS:
                time.sleep(_SAVING_SECONDS)
                if stamp == (stamp := self._stamp_on_disk()):
                    break
            listed = set(self._history.rows)
            if stamp:
                self._read(modified_ns=stamp[0])
            else:
                self._written = {}
                self._tell(
                    self.labels and f"{LABELS} was moved or deleted, so it is written again."
                )
            self._stamp = stamp
            added = (row for key, row in self._history.rows.items() if key not in listed)
            if self._pile and not all(existing_file(self.path.parent, r[PATH]) for r in added):
                self.find_moved(self._pile)
        if self._written == self._history.rows:
            self.unwritten = None
        else:
            self._write()

    def class_name(self, typed: str) -> str:
        """The class that a typed name stands for: one that exists, or else a new one."""
        name = " ".join(typed.split())
        if means_no_label(name):
            raise UsageError(f"{name!r} is read as no label. Skip the photo, or name a class.")
        if len(name) > MAX_NAME_LENGTH:
            raise UsageError(f"A class name has {MAX_NAME_LENGTH} characters at most.")
        return self._spellings([name], self.classes)[name]

    def add_class(self, typed: str) -> str:
        self._adopt(name := self.class_name(typed))
        return name

    def save(
        self, labels: Mapping[Path, str | None], by: str = "page", digests: Mapping[Path, str] = {}
    ) -> None:
        """Give each photo a class or `SKIPPED`, or with None take its label back. All or none.

        `digests` are those of photos that were read, and may have been moved since.
        """
        self.refresh()
        out, rows = self.path.parent, self._history.rows
        keys, changes = self._keys(), dict[str, Cells | None]()
        # An open sheet may still hold a removed row, under a path from before its photo was moved.
        removed = {r.get(DIGEST): key for key, r in self._history.every_row() if key not in rows}
        for photo, label in labels.items():
            digest = _short(digests[photo]) if photo in digests else _digest(photo)
            key = keys.get(photo_id(photo, out)) or removed.pop(digest, "") or _new_key()
            row = rows.get(key, {PATH: relative_path(photo, out)})
            row = filled(row | {LABEL: label or SKIPPED, DIGEST: digest})
            changes[key] = None if label is None and not has_notes(row) else row
        self._change(by, changes)
        self.refresh()

    def mark_drawn(self, marks: Mapping[str, bool]) -> None:
        """Record, by id, which photos are in the random sample. `adapt` reads that column."""
        changes = {
            key: filled(row | {DRAWN: "" if DRAWN in row else "yes"})
            for key, row in self._history.rows.items()
            if marks.get(self._id(row[PATH]), DRAWN in row) != (DRAWN in row)
        }
        if changes:
            self._change("riceleaf", changes)
            self.refresh()

    def take_in(self, path: Path) -> None:
        """Move the rows that the user filled in, from another table in the same folder."""
        sheet = read_sheet(path)
        saved = {
            key: {column: cell for column, cell in row.items() if cell}
            for key, row in self._keyed(sheet, {}).items()
            if row[LABEL] or has_notes(row)
        }
        if saved:
            original = keep_original(path)
            self._merge(path.name, sheet, saved, None, original)
            path.unlink()
            self.refresh()

    def find_moved(self, pile: Collection[Path]) -> None:
        """Point each row whose photo has been moved or renamed to the file with that content."""
        rows, self._pile = self._history.rows, pile
        checked = track(rows.items(), "Checking the labelled photos", len(rows))
        found = {key: _digest(self._photo(row[PATH])) for key, row in checked}
        lost = {key: row for key, row in rows.items() if row.get(DIGEST, found[key]) != found[key]}
        changes = {
            k: r | {DIGEST: found[k]} for k, r in rows.items() if found[k] and DIGEST not in r
        }
        taken = {self._id(row[PATH]) for key, row in rows.items() if key not in lost}
        names, moved_to = {Path(row[PATH]).name for row in lost.values()}, set()
        likely_first = sorted(pile if lost else (), key=lambda photo: photo.name not in names)
        for photo in track(likely_first, "Looking for moved photos", len(likely_first)):
            if not lost:
                break
            digest, id_ = _digest(photo), photo_id(photo, self.path.parent)
            key = next((key for key, row in lost.items() if row[DIGEST] == digest), None)
            if key and id_ not in taken:
                changes[key] = lost.pop(key) | {PATH: relative_path(photo, self.path.parent)}
                moved_to.add(id_)
        changed = []
        for key, row in lost.items():
            if self._id(row[PATH]) in moved_to:  # another labelled photo now has its name
                changes[key] = row | {PATH: f"{row[PATH]} (missing {key})"}
            elif found[key]:
                changed.append(row[PATH])
        if changes:
            self._change("riceleaf", changes)
            self.refresh()
        self._tell(
            moved_to and f"Found {counted(len(moved_to), 'moved photo')} by content.",
            changed and f"These photos have changed, so label them again: {some(changed)}.",
        )

    def _read(self, modified_ns: int) -> None:
        sheet = read_sheet(self.path)
        base = self._history.copy_of(sheet.version, modified_ns)
        saved = self._keyed(sheet, base or {})
        as_written = sheet_bytes(sheet.headings, saved.values(), sheet.version)
        edited = differences(base or {}, saved)
        if edited or as_written != self.path.read_bytes():
            self._merge(LABELS, sheet, saved, base, keep_original(self.path), modified_ns)
        self._headings, self._order = sheet.headings, list(saved)
        self._written = None if base is None and saved else saved

    def _merge(
        self,
        by: str,
        sheet: Sheet,
        saved: Rows,
        base: Rows | None,
        original: Path,
        modified_ns: int = 0,
    ) -> None:
        now, save, stale = dict(self._history.rows), None, list[str]()
        if base is None:
            changes, stale = merged_without_base(saved, now, self._history.every_row())
        else:
            save = Save(
                version=sheet.version, modified_ns=modified_ns, rows=differences(base, saved)
            )
            changes = merged(base, save.rows, now)
        latest = dict(self._history.every_row())
        for key, row in changes.items():
            # A row that was typed or pointed elsewhere is for the photo that lies there now.
            if row and (DIGEST not in row or (save and row[PATH] != now.get(key, {}).get(PATH))):
                digest = _digest(self._photo(row[PATH])) or latest.get(key, {}).get(DIGEST, "")
                row |= filled(row | {DIGEST: digest})
        if changes or (save and save.rows):
            self._change(by, changes, save)
        names = [Path((row or now[key])[PATH]).name for key, row in changes.items()]
        news = [
            f"Took {counted(len(names), 'changed row' if now else 'row')} from {by} at "
            f"{datetime.now():%H:%M}{': ' + some(names) if names else ''}."
        ]
        if stale:
            names = [Path(saved[key][PATH]).name for key in stale]
            news.append(f"Its labels were not taken for photos relabelled since: {some(names)}.")
        if base is None and by == LABELS and set(now) - set(saved):
            news.append(f"It has no known `{VERSION}`, so the rows that it lacks are put back.")
        if not sheet.is_unicode:
            news.append("It was not Unicode, so letters of other scripts may be garbled.")
        self._tell(*news, f"The file is kept as {path_text(original)}.")

    def _keyed(self, sheet: Sheet, base: Rows) -> Rows:
        """A sheet's rows under their keys. A row is known by its path, or else by its digest."""
        keys = self._keys() | {self._id(row[PATH]): key for key, row in base.items()}
        listed = {keys.get(self._id(row[PATH])) for row in sheet.rows.values()}
        unlisted = {
            row[DIGEST]: key
            for key, row in (base or self._history.rows).items()
            if DIGEST in row and key not in listed
        }
        rows: Rows = {}
        for origin, row in sheet.rows.items():
            if (id_ := self._id(row[PATH])) not in keys:
                keys[id_] = unlisted.pop(row.get(DIGEST, ""), "") or _new_key()
            if rows.setdefault(keys[id_], row) != row:
                raise RiceleafError(f"{origin} lists {row[PATH]} again. Keep one of its rows.")
        return rows

    def _keys(self) -> dict[str, str]:
        """The key of each photo's row, by id. A row that was removed gets its key back."""
        latest = dict(self._history.every_row())
        return {
            self._id(row[PATH]): key for key, row in (*latest.items(), *self._history.rows.items())
        }

    def _change(self, by: str, rows: Changes, save: Save | None = None) -> None:
        self._history.add(by, rows=rows, save=save)
        self._adopt()

    def _adopt(self, *new_classes: str) -> None:
        rows = self._history.rows.values()
        spellings = self._spellings(
            k for k in {row[LABEL] for row in rows} if not means_no_label(k)
        )
        labels = {self._id(row[PATH]): spellings.get(row[LABEL], SKIPPED) for row in rows}
        if labels != self.labels:
            self.labels = labels
        # A class that has lost its last photo stays until the next start.
        offered = (*self.classes, *self._info.labels, *new_classes, *labels.values())
        in_use = {class_key(name): name for name in offered if name}
        named = set(map(class_key, self._history.classes))
        if new := [name for key, name in in_use.items() if key not in named]:
            self._history.add("riceleaf", classes=new)
        places = enumerate(map(class_key, self._history.classes))
        self.classes = {in_use[key]: place for place, key in places if key in in_use}

    def _write(self) -> None:
        now, version = self._history.rows, self._history.entries[-1].version
        rows = {key: now[key] for key in (*self._order, *now) if key in now}
        try:
            with replacing(self.path) as draft:
                draft.write_bytes(sheet_bytes(self._headings, rows.values(), version))
                stamp = _stamp(draft)
        except OSError as error:
            self.unwritten = (
                f"Your labels are saved, but {path_text(self.path)} cannot be brought up to date: "
                f"{error.strerror}. If another program has it open, close that."
            )
        else:
            self._stamp, self._written, self.unwritten = stamp, rows, None

    def _tell(self, *sentences: object) -> None:
        """Show those that are not empty, on the page and in the terminal."""
        if news := " ".join(str(sentence) for sentence in sentences if sentence):
            self.news = news
            note(news)

    def _spellings(self, names: Iterable[str], in_use: Iterable[str] = ()) -> dict[str, str]:
        return match_names(names, self._info.crop == RICE, [*in_use, *self._info.labels])

    def _photo(self, written: str) -> Path:
        out = self.path.parent
        return existing_file(out, written) or out / os.fsdecode(written.encode())

    def _stamp_on_disk(self) -> tuple[int, ...] | None:
        return _stamp(self.path) if self.path.exists() else None


def _stamp(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size


def _digest(photo: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        return _short(PhotoSteps(photo).digest())
    except UnreadablePhotoError:
        return ""


def _short(digest: str) -> str:
    return f"p{digest[:16]}"  # the letter keeps a spreadsheet from reading it as a number


def _new_key() -> str:
    return secrets.token_hex(6)
