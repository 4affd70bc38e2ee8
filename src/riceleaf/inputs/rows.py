"""From a table's rows to observations."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import path_text
from riceleaf.core.progress import counted, some
from riceleaf.core.tree import is_file, page_of
from riceleaf.diseases.names import means_no_label, name_key
from riceleaf.inputs.columns import Layout, header_fits, names_photo, read_layout
from riceleaf.inputs.dates import date_in_name
from riceleaf.inputs.forms import shared_names, whole_export
from riceleaf.inputs.kinds import APP, FIELD_BOOK, ODK, SURVEY, USUAL, kind_of
from riceleaf.inputs.labels import (
    classes_of_rows,
    label_source,
    labelling_hint,
    name_several,
    only_class,
)
from riceleaf.inputs.listing import Listing, TableReading
from riceleaf.inputs.locating import Reference, locate
from riceleaf.inputs.observation import Observation, part_named
from riceleaf.inputs.plots import read_plots
from riceleaf.inputs.positions import read_positions
from riceleaf.inputs.records import read_records
from riceleaf.inputs.times import read_times
from riceleaf.photos import pages
from riceleaf.tables.reading import read_sheets
from riceleaf.tables.table import Table

_Named = tuple[int, Observation]  # a row's place in the table, and a photo that it names
_ROWS_SHOWN = 3
_SHOWN_ROLES = {
    "files": (),
    "labels": ("label", "ticked", "guess", "split", "group"),
    "places": (
        *(role for role in USUAL if role not in ("split", "group")),
        *("ticked", "guess", "latitude_side", "longitude_side"),
    ),
}


def open_tables(path: Path, listing: Listing) -> list[Table]:
    """The sheets of a file. Those that list no photos have no headings."""

    def sheets(file: Path) -> list[Table]:
        return read_sheets(file, lambda rows: header_fits(rows, listing.columns.get("path", ())))

    return _with_sheet_names(whole_export(path, sheets))


def _with_sheet_names(sheets: list[Table]) -> list[Table]:
    """Sheets named `Rep 1` and `Rep 2` get a column `Rep`. Under other names, it is `sheet`."""
    filled = [s for s in sheets if s.rows and not kind_of(s).is_export]
    if len(filled) < 2:
        return sheets
    words = {re.split(r"[\W\d_]", sheet.source.sheet)[0] for sheet in filled}
    is_role = len(words) == 1 and any(
        name_key(min(words)) in USUAL[r] for r in ("plot", "site", "block")
    )
    heading = min(words) if is_role else "sheet"
    return [
        replace(s, headings=[*s.headings, heading], rows=[[*row, s.source.sheet] for row in s.rows])
        if s in filled and name_key(heading) not in s.keys
        else s
        for s in sheets
    ]


def read_rows(tables: Sequence[Table], listing: Listing) -> list[Observation]:
    """An observation for each photo that the sheets of one file name."""
    photos, without = [], []
    for table in tables:
        first = [list(map(str, row)) for row in table.rows[:_ROWS_SHOWN]]
        listing.readings[table.title] = reading = TableReading(list(table.headings), first, {})
        layout = read_layout(table, listing.columns, labels=listing.needs != "files")
        reading.roles.update({role: layout.header(role) for role in layout.roles})
        reading.roles.update(("path", table.headings[at]) for at in layout.photos[:1])
        if layout.photos or layout.kind is APP:
            photos += _read(layout, listing, tables)
        elif not layout.kind.groups:
            without.append(table.title)
        elif not tables[1:]:  # otherwise, a form's main table serves its repeats
            listing.say(
                f"{table.title} names no photos. If the form asks for them in a repeat, export it "
                "as XLS from KoboToolbox, or as a ZIP with all its tables from ODK Central."
            )
    listing.leave_out(without, "sheet", "(hidden, or with no photos)")
    return photos


def _read(layout: Layout, listing: Listing, sheets: Sequence[Table]) -> list[Observation]:
    table, roles = layout.table, layout.roles
    for cause in table.source.broken:
        listing.refuse_row(cause)
    for at, cells in enumerate(table.rows):
        later_lines = (line for cell in map(str, cells) for line in cell.splitlines()[1:])
        if any(
            names_photo(piece) for line in later_lines for piece in re.split("[,;\t]", line)[:-1]
        ):
            raise RiceleafError(
                f"{table.origin(at)}: a cell holds other rows. Is a quote unclosed?"
            )
    classes, source, keys = classes_of_rows(layout), label_source(layout), table.keys
    rows = [
        Observation(
            # A row that names no file gets a path below the table itself, which cannot exist.
            table.source.path / f"line {line}",
            only_class(names),
            part_named(split),
            {key: str(cell) for key, cell in zip(keys, cells, strict=True) if key},
            label_source=source,
            tie="" if means_no_label(tie) else tie,
            origin=f"{table.title}, line {line}",
        )
        for cells, line, names, split, tie in zip(
            *(table.rows, table.source.lines, classes),
            *(layout.cells("split"), layout.cells("group")),
            strict=True,
        )
    ]
    if listing.needs == "labels":
        _check_splits(layout, rows)
    read_records(layout, rows, sheets)
    named = _each_page(layout, list(_with_photos(layout, rows, listing)), listing)
    if listing.needs == "places":
        ats = [at for at, _ in named]
        photos = [photo for _, photo in named]
        read_plots(layout, ats, photos, listing)
        read_times(layout, ats, photos, listing)
        read_positions(layout.cells, layout.header, ats, photos)
    name_several(((photo.path, classes[at]) for at, photo in named), listing)
    if "label" not in roles or layout.kind is APP:
        listing.hint = listing.hint or labelling_hint(layout)
    _describe(layout, listing)
    return [photo for _, photo in named]


def _check_splits(layout: Layout, rows: list[Observation]) -> None:
    for row, split in zip(rows, layout.cells("split"), strict=True):
        if not row.given and not means_no_label(split):
            raise RiceleafError(
                f"{row.origin}: the split is {split!r}. Write train, val or test, or pass "
                "--column split= if that column means something else."
            )


def _each_page(layout: Layout, named: list[_Named], listing: Listing) -> list[_Named]:
    """A row stands for each page of a TIFF, but a table of labels names pages one by one."""
    names_pages = any(page_of(photo.path)[1] > 1 for _, photo in named)
    if names_pages or layout.kind is SURVEY or listing.needs == "labels":
        return named
    return [
        (
            at,
            replace(photo, path=page, id=photo.id and f"{photo.id}#{number}")
            if number > 1
            else photo,
        )
        for at, photo in named
        for number, page in enumerate(pages(photo.path), 1)
    ]


def _with_photos(layout: Layout, rows: list[Observation], listing: Listing) -> Iterator[_Named]:
    """Each row's place in the table, and a copy of it for each photo that it names."""
    table, refused = layout.table, set()
    for at in (*layout.photos, *([layout.roles["label"]] if "label" in layout.roles else ())):
        if layout.kind is not FIELD_BOOK:  # its column of photos holds typed notes too
            refused |= {row for row, cell in enumerate(table.column(at)) if "\n" in cell}
    for at in sorted(refused):
        listing.refuse_row(f"{rows[at].origin}: a path or label spans lines. Is a quote unclosed?")
    for c in layout.photos if layout.kind is ODK else ():
        for at in shared_names(table, c):
            refused.add(at)
            listing.refuse_row(
                f"{rows[at].origin}: several submissions have a photo named {table.rows[at][c]}, "
                "and ODK Central's export does not tell whose it is."
            )
    columns = {c: _find_files(layout, c, rows, refused, listing) for c in layout.photos}
    found = {c: paths for c, paths in columns.items() if any(map(is_file, paths.values()))}
    has_answers = layout.kind in (APP, SURVEY)  # and so is of use without its photos
    if layout.kind is APP and not found and "exportedas" in table.keys:
        found = _originals(layout, rows, listing)
    if not found and not has_answers and (missing := [p for p in columns.values() if p]):
        at, path = next(iter(missing[0].items()))
        raise MissingPhotosError(
            f"{rows[at].origin}: there is no photo at {path.absolute()}. Put the photos, or their "
            "ZIP, in the table's folder, and write paths from there."
        )
    # A column with a usual header may hold a second name of the photo, and not a second photo.
    sure = {
        c: paths
        for c, paths in columns.items()
        if table.keys[c][-1:].isdigit()
        or (layout.kind.is_export and not has_answers and any(map(names_photo, table.column(c))))
    }
    found = dict(sorted((found | sure if found else columns).items()))
    layout.photos, unnamed = list(found), []
    for at, row in enumerate(rows):
        paths = {p[at]: str(table.rows[at][c]) for c, p in found.items() if at in p}
        for path, cell in paths.items():
            yield at, replace(row, path=path, id=_photo_id(layout, row, path, cell))
        if not paths and has_answers:
            yield at, row
        elif not paths and at not in refused:
            unnamed.append(str(table.source.lines[at]))
    if unnamed:
        listing.say(
            f"{table.title}: left out {counted(len(unnamed), 'row')} with no photo, at line "
            f"{some(unnamed)}."
        )


def _photo_id(layout: Layout, row: Observation, path: Path, cell: str) -> str:
    """It does not depend on the column, whose header may differ between two exports."""
    if layout.kind is FIELD_BOOK:  # a name with no date is a camera's own, and may come again
        return path_text(path.name) if date_in_name(path.name) else ""
    return f"{row.id}/{Path(cell).name}" if row.id and layout.kind.groups else row.id


class MissingPhotosError(RiceleafError):
    """No photo of a table exists."""


def _find_files(
    layout: Layout, column: int, rows: list[Observation], skip: set[int], listing: Listing
) -> dict[int, Path]:
    """The path for each row with a photo in that column, also where the file is missing."""
    table = layout.table
    # A column that was chosen for its content, as Field Book's `value`, holds other things too.
    by_header = column in layout.named(USUAL["path"]) or "path" in listing.columns
    references = {
        at: Reference.of(cell, rows[at], rows[at].given or part_named(table.source.path.stem))
        for at, cell in enumerate(table.column(column))
        if cell and at not in skip and (by_header or names_photo(cell))
    }
    home, media = table.source.path, "media" if layout.kind is ODK else ""
    found = locate(list(references.values()), home, listing, media)
    return {
        at: path or home.parent / media / reference.written
        for (at, reference), path in zip(references.items(), found, strict=True)
    }


def _originals(
    layout: Layout, rows: list[Observation], listing: Listing
) -> dict[int, dict[int, Path]]:
    """The table of 0.2.0 came without photos. The phone's own files may lie beside it."""
    for column in layout.named(["photo"]):
        names = layout.table.column(column)
        shared = {n for n, same in Counter(names).items() if same > 1}  # as an iPhone's `image.jpg`
        skip = {at for at, name in enumerate(names) if name in shared}
        paths = _find_files(layout, column, rows, skip, listing)
        if any(map(is_file, paths.values())):
            return {column: paths}
    return {}


def _describe(layout: Layout, listing: Listing) -> None:
    """Say how the table was read, and record its headers."""
    table, kind = layout.table, layout.kind
    shown = {
        role: layout.roles[role] for role in _SHOWN_ROLES[listing.needs] if role in layout.roles
    }
    passed_on = ("site", "block", "variety", "treatment", "reporter", "split", "group", "check")
    used = {*layout.photos, *layout.classes}
    used |= {at for role, at in layout.roles.items() if role not in passed_on}
    own = [
        at
        for at, heading in enumerate(table.headings)
        if heading and at not in used and not re.fullmatch(kind.unused, heading)
    ]
    listing.headers |= {key: h for key, h in zip(table.keys, table.headings, strict=True) if key}
    listing.own_headers |= {table.keys[at]: table.headings[at] for at in own}

    def quoted(columns: Sequence[int]) -> str:
        return ", ".join(repr(table.headings[at]) for at in columns)

    text = f"Read {table.title} as {kind.name} with {counted(len(table.rows), 'row')}."
    if kind not in (APP, SURVEY) or listing.columns:
        roles = [f"path = {quoted(layout.photos)}"]
        roles += [f"{role} = {quoted([at])}" for role, at in shown.items()]
        roles += [f"a column for each class: {quoted(layout.classes)}"] * bool(layout.classes)
        text += f" Columns: {'; '.join(roles)}."
    if (others := [at for at in own if at not in shown.values()]) and kind not in (APP, SURVEY):
        text += f" With no role: {quoted(others)}."
    if any(layout.filled(at) for at, key in enumerate(table.keys) if not key and at not in used):
        text += " Left out the cells that have no header."
    if kind is FIELD_BOOK and "timestamp" not in table.keys:
        text += " It names only one photo of each plot and trait. Their folder holds the others."
    if not table.source.is_unicode:
        text += " It is not Unicode, and was taken for Windows-1252."
    listing.say(text)
