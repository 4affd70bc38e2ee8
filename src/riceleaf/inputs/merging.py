"""Each photo once, in its latest state, whatever the order and the repeats of the exports."""

import functools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from riceleaf.core.progress import counted, some
from riceleaf.core.tree import is_file, stamp
from riceleaf.diseases.names import class_key, plot_key, rice_class
from riceleaf.inputs.labels import name_several
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.observation import Export, Observation, grouped
from riceleaf.inputs.records import id_in_name

_NO_EXPORT = Export(0, 0, "", frozenset())


def each_once(rows: Sequence[Observation], listing: Listing) -> list[Observation]:
    """Merge the rows that stand for one photo, and drop those of deleted ones."""
    ids = {row.place_in_check: row.id for row in rows if row.place_in_check and row.id}
    for row in rows:
        row.id = row.id or ids.get(row.place_in_check, row.place_in_check)
    real = Places()

    def identity(row: Observation) -> object:
        if row.id or not is_file(row.path):  # with no file, one name may stand for several photos
            return row.id or (row.origin, row.path)
        return real.of(row.path), row.given, plot_key(row.plot), row.day

    versions = list(grouped(rows, identity).values())
    if repeats := len(rows) - len(versions):
        listing.say(f"Merged {counted(repeats, 'repeated row')}, so that each photo counts once.")
    gone = _dropped_later(versions) | _edited_out(rows)
    merged, deleted, by_file_time = [], [], list[str]()
    disputed: list[tuple[Path, set[str]]] = []
    for same in versions:
        one = _latest(same, by_file_time) if same[0].id else _agreed(same, disputed)
        if not one.deleted and one.id not in gone:
            merged.append(one)
        elif not (one.changed and len(same) == 1):  # such a row only says that a photo is gone
            deleted.append(min(row.origin for row in same))
    listing.leave_out(deleted, "photo", "(deleted or rejected)")
    name_several(disputed, listing)
    if by_file_time:
        listing.say(
            f"Tables of the same age differ on {counted(len(by_file_time), 'photo')}. The file "
            f"that was saved last is taken: {some(by_file_time)}."
        )
    return merged


def unnamed(files: Sequence[str], rows: Sequence[Observation]) -> list[str]:
    """The files that no row stands for. An export's photo may also lie in an earlier export."""
    if not rows:
        return list(files)
    real = Places()
    named, ids = {real.of(row.path) for row in rows}, {row.id for row in rows} - {""}
    exported = grouped((row.path for row in rows if row.id), lambda path: path.name)

    def is_named(file: Path) -> bool:
        twins = filter(is_file, exported.get(file.name, ()) if is_file(file) else ())
        is_copy = any(stamp(twin).size == stamp(file).size for twin in twins)
        return real.of(file) in named or id_in_name(file.name) in ids or is_copy

    return [file for file in files if not is_named(Path(file))]


class Places:
    """Tells which paths lead to one place. It asks the disk once for each folder."""

    def __init__(self) -> None:
        self._real_folder = functools.cache(os.path.realpath)

    def of(self, path: Path | str) -> str:
        folder, name = os.path.split(path)
        return os.path.normcase(f"{self._real_folder(folder)}{os.sep}{name}")


def _age(row: Observation) -> tuple[bool, float]:
    """A row with a time of last change comes from a newer app than any row without one."""
    return bool(row.changed), row.changed.timestamp() if row.changed else (
        row.export or _NO_EXPORT
    ).latest


def _rank(row: Observation) -> tuple[object, ...]:
    return *_age(row), *(row.export or _NO_EXPORT)[:3], row.origin


def _latest(same: list[Observation], by_file_time: list[str]) -> Observation:
    """The latest state. A class that a person typed into any copy of that state outranks it."""
    same = sorted(same, key=_rank, reverse=True)
    latest = same[0]
    base = class_of(latest.exported_label)
    edits = [r for r in same if class_of(r.exported_label) == base != class_of(r.label)]
    edits = edits if latest.exported_label is not None else []
    label = (edits or same)[0]
    rivals = [row for row in same if _age(row) == _age(latest)]
    states = {(plot_key(row.plot), row.deleted, row.conclusion) for row in rivals}
    labels = {class_of(row.label) for row in edits or rivals if _age(row) == _age(label)}
    if len(states) > 1 or len(labels) > 1:
        by_file_time.append(label.origin)
    return replace(
        latest,
        path=next((row.path for row in same if is_file(row.path)), latest.path),
        label=label.label,
        severity=next((row.severity for row in same if row.severity is not None), None),
    )


def _agreed(same: list[Observation], disputed: list[tuple[Path, set[str]]]) -> Observation:
    """Nothing tells which of these rows is the later, so the photo gets no label if they differ."""
    labelled = grouped((row for row in same if row.label), lambda row: class_of(row.label))
    if len(labelled) > 1:
        disputed.append((same[0].path, {rows[0].label for rows in labelled.values()}))
        return replace(same[0], label="")
    return next(iter(labelled.values()), same)[0]


def class_of(label: str | None) -> str:
    return rice_class(label or "") or class_key(label or "")


def _edited_out(rows: Sequence[Observation]) -> set[str]:
    """The photos that the latest export of their submission no longer has."""
    exports = sorted({row.export for row in rows if row.export}, key=lambda export: export[:3])
    latest = {part: export for export in exports for part in export.whole_parts}
    own = [(row, export) for row in rows if (export := latest.get(row.id.rpartition("/")[0]))]
    return {row.id for row, _ in own} - {row.id for row, export in own if row.export == export}


def _dropped_later(versions: list[list[Observation]]) -> set[str]:
    """Up to 0.4.0, a deleted photo left no row. It is missing from the phone's later exports.

    Two exports are one phone's if they share a photo.
    """
    later: dict[Export, set[Export]] = {}
    for exports in {frozenset(row.export for row in same if row.export) for same in versions}:
        for export in exports:
            later.setdefault(export, set()).update(e for e in exports if e[:2] > export[:2])
    gone = set()
    for same in versions:
        row = max(same, key=_rank) if same[0].place_in_check else same[0]
        if row.place_in_check and row.export and not row.changed:
            plot = plot_key(row.column("plot") or "")
            if any(e.whole_plots is None or plot in e.whole_plots for e in later[row.export]):
                gone.add(row.id)
    return gone
