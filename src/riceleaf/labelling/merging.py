"""Which cells of a saved sheet are a person's edits, and which are only out of date."""

from collections.abc import Collection

from riceleaf.labelling.history import Changes, Rows
from riceleaf.labelling.sheet import BOOKKEEPING, LABEL, PATH, Cells, filled


def differences(base: Rows, saved: Rows) -> Changes:
    """The rows that a spreadsheet changed or removed, in the copy `base` that it held."""
    changes: dict[str, Cells | None] = {key: None for key in base if key not in saved}
    for key, row in saved.items():
        before = base.get(key, {})
        typed = {c: cell for c, cell in row.items() if c not in BOOKKEEPING}
        kept = {
            c: cell
            for c, cell in before.items()
            if c in BOOKKEEPING or _is_mangled(cell, row.get(c, ""))
        }
        if typed | kept != before:
            changes[key] = typed | kept
    return changes


def merged(base: Rows, edited: Changes, now: Rows) -> Changes:
    """The rows that result when only the edited cells replace the present ones."""
    changes: dict[str, Cells | None] = {}
    for key, row in edited.items():
        before = base.get(key, {LABEL: ""})
        if row is None:
            if key in now and now[key][LABEL] == before[LABEL]:  # a newer label stays
                changes[key] = None
            continue
        edits = {c: row.get(c, "") for c in before | row if row.get(c) != before.get(c)}
        if key in now or key not in base or set(edits) != {PATH}:
            changes[key] = filled(now.get(key, row | {LABEL: ""}) | edits)
    return {key: row for key, row in changes.items() if row != now.get(key)}


def merged_without_base(
    saved: Rows, now: Rows, earlier: Collection[tuple[str, Cells]]
) -> tuple[Changes, list[str]]:
    """For a sheet of no known version: the changed rows, and the keys of labels not taken.

    Such a sheet removes nothing. It brings back no value that a cell had before, as it may be old.
    """
    known = {(key, column, cell) for key, row in earlier for column, cell in row.items()}
    changes, stale = {}, []
    for key, row in saved.items():
        present = now.get(key, {})
        new = {column: cell for column, cell in row.items() if (key, column, cell) not in known}
        if LABEL in row and LABEL not in new and row[LABEL] != present.get(LABEL):
            stale.append(key)
        if new:
            changes[key] = filled({PATH: row[PATH]} | present | new)
    return changes, stale


def _is_mangled(written: str, saved: str) -> bool:
    """Excel's plain CSV puts `?` for each letter that its code page lacks."""
    pairs = zip(written, saved, strict=False)
    return len(written) == len(saved) and all(a == b or (b == "?" and a > "\x7f") for a, b in pairs)
