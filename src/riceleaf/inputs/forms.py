"""The exports of KoboToolbox and ODK Central: a table of submissions, and one for each repeat.

A repeat's rows hold the photos, and point to the submission that holds the plot and the day.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.tree import children
from riceleaf.inputs.columns import names_photo
from riceleaf.inputs.kinds import AUDIT_LOG, ODK, kind_of
from riceleaf.inputs.observation import grouped
from riceleaf.tables.table import Table

# The header that points to a parent's row, and the one that it points to.
_LINKS = {"PARENT_KEY": "KEY", "_parent_index": "_index"}
_LONGEST_SHEET_NAME = 31
_SUBMISSION_FOLDER = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}")


def whole_export(path: Path, read: Callable[[Path], list[Table]]) -> list[Table]:
    """The sheets of a file, with a form's repeats joined to their submissions."""
    tables = read(path)
    if tables and kind_of(tables[0]) is AUDIT_LOG:
        return [replace(tables[0], headings=[], rows=[])]
    if tables and kind_of(tables[0]) is ODK:
        tables = _odk_tables(path, read) or tables
    return [_with_parents(table, tables) for table in tables]


def is_repeat(table: Table) -> bool:
    return any(link in table.headings for link in _LINKS)


def is_submission_folder(folder: Path) -> bool:
    """KoboToolbox's ZIP of media has one for each submission."""
    return bool(_SUBMISSION_FOLDER.fullmatch(folder.name))


def submissions(table: Table) -> list[str]:
    """For each row, an id of its submission that stays the same when the submission is edited."""
    if kind_of(table) is ODK:  # `instanceID` changes. A repeat's key starts with the submission's
        return [key.partition("/")[0] for key in _cells(table, "KEY")]
    # `_uuid` changes. `_id` is a number that another server may use too.
    ids = _cells(table, "_id", "_submission__id", "_uuid")
    minutes = (re.sub(r"\D", "", time)[:12] for time in times_sent(table))
    return [own and f"{own}@{minute}" for own, minute in zip(ids, minutes, strict=True)]


def times_sent(table: Table) -> list[str]:
    return _cells(table, "_submission_time", "SubmissionDate")


def shared_names(table: Table, column: int) -> list[int]:
    """The rows whose file name another submission has too. ODK's one folder cannot hold both."""
    names, ids = table.column(column), submissions(table)
    alike = grouped((at for at, name in enumerate(names) if names_photo(name)), names.__getitem__)
    return [at for rows in alike.values() if len({ids[at] for at in rows}) > 1 for at in rows]


def _cells(table: Table, *headings: str) -> list[str]:
    """By the exact heading, as a question may be named `id` or `key`."""
    found = next((name for name in headings if name in table.headings), None)
    return table.column(table.headings.index(found)) if found else [""] * len(table.rows)


def _odk_tables(path: Path, read: Callable[[Path], list[Table]]) -> list[Table]:
    """`form.csv` and its repeats, such as `form-leaves.csv`, from the path of any of them."""
    start = path.stem.split("-")[0]
    files = [f for f in children(path.parent) if f.suffix == ".csv" and f.stem.startswith(start)]
    tables = {f.stem: table for f in files if kind_of(table := read(f)[0]) is ODK}

    def form_of(name: str) -> str:
        forms = (n for n in tables if not is_repeat(tables[n]) and f"{name}-".startswith(f"{n}-"))
        return max(forms, key=len, default=name)

    own = path.suffix == ".csv" and form_of(path.stem)
    return sorted((table for name, table in tables.items() if form_of(name) == own), key=is_repeat)


def _with_parents(table: Table, others: Sequence[Table]) -> Table:
    """Add its parent's cells to each row of a repeat, but not the parent's own photos."""
    link = next((name for name in _LINKS if name in table.headings), None)
    if link is None or not table.rows:
        return table
    wanted = _cells(table, link)
    others = [o for o in others if o is not table and _LINKS[link] in o.headings]
    if name := _cells(table, "_parent_table_name")[0]:  # each of Kobo's sheets counts from 1
        if len(name) > _LONGEST_SHEET_NAME:
            name = f"{name[: _LONGEST_SHEET_NAME - 3]}..."
        others.sort(key=lambda o: (not o.title.endswith(f"sheet {name!r}"), is_repeat(o)))
    for other in others:
        places = {key: at for at, key in enumerate(_cells(other, _LINKS[link]))}
        if any(key in places for key in wanted):
            parent = _with_parents(other, others)
            added = [
                at
                for at, heading in enumerate(parent.headings)
                if heading not in table.headings and not any(map(names_photo, parent.column(at)))
            ]
            rows = [
                [*row, *(parent.rows[places[key]][at] if key in places else "" for at in added)]
                for row, key in zip(table.rows, wanted, strict=True)
            ]
            headings = [*table.headings, *(parent.headings[at] for at in added)]
            return replace(table, headings=headings, rows=rows)
    raise RiceleafError(
        f"{table.title} holds a form's repeated questions, and the form's main table is missing. "
        "Give the whole export."
    )
