"""A collection listed in a table: your own, Kaggle's, Roboflow's, Label Studio's or the page's."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import is_clutter
from riceleaf.core.progress import note
from riceleaf.dataset.samples import ListedPhoto, Part, part_named
from riceleaf.diseases.names import means_no_label, name_key
from riceleaf.inputs.label_columns import LABEL_HEADERS, is_page_export, read_labels
from riceleaf.inputs.listing import Listing, joined, note_several_classes, only_class
from riceleaf.inputs.locating import Reference, locate
from riceleaf.tables.reading import Row, Table, read_table, refuse_row

_PATH_HEADERS = (
    *("path", "exportedas", "filepath", "imagepath", "photopath", "file", "filename"),
    *("image", "imagename", "imageid", "photo", "photoname", "photoid", "imagefile", "img"),
)
_LABEL_TABLES = ("labels", "classes", "annotations", "metadata")  # as named in a download
_SUFFIXES = (".csv", ".xlsx")
_LABEL_STUDIO = re.compile(r"(https?://[^/]+)?/data/((?=upload/)|local-files/\?d=)")


def read_photo_table(path: Path, bad_rows: list[str] | None = None) -> Listing:
    """List the photos of a table that has a column of paths, and perhaps one of labels.

    Args:
        path: The table.
        bad_rows: As for `list_photos`.
    """
    return _list(read_table(path, _PATH_HEADERS, LABEL_HEADERS, bad_rows), bad_rows)


def read_page_export(folder: Path) -> Listing | None:
    """The table at the top of the page's unzipped export, if `folder` is one.

    Args:
        folder: The folder.
    """
    for table in _tables_in(folder):
        if is_page_export(table) and "path" in table.headers:
            listing = _list(table)
            if any(photo.path.is_file() for photo in listing.photos):
                return listing
    return None


def read_label_tables(folder: Path) -> Listing | None:
    """What the tables in a downloaded folder list, such as `train.csv` or `_classes.csv`.

    Args:
        folder: The folder.
    """
    listings = []
    for table in _tables_in(folder):
        part = part_named(table.path.stem)
        if part or name_key(table.path.stem).endswith(_LABEL_TABLES):
            listing = _list(table)
            if listing.has_labels:
                note(f"Took the labels from {table.path}.")
                photos = [replace(photo, given=photo.given or part) for photo in listing.photos]
                listings.append(replace(listing, photos=photos))
    return joined(listings) if listings else None


def _tables_in(folder: Path) -> Iterator[Table]:
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not is_clutter(path):
            with suppress(RiceleafError, OSError):  # a folder may hold any other table
                yield read_table(path, _PATH_HEADERS, LABEL_HEADERS)


def _list(table: Table, bad_rows: list[str] | None = None) -> Listing:
    if is_page_export(table):
        return _list_page_export(table, bad_rows)
    whole = []
    for row in table.rows:
        if any("\n" in row.cells.get(key, "") for key in (*_PATH_HEADERS, *LABEL_HEADERS)):
            refuse_row(f"{row.origin}: a path or label spans lines. Is a quote unclosed?", bad_rows)
        else:
            whole.append(row)
    # Of several columns that name photos, the first that leads to some is taken.
    keys = [key for key in _PATH_HEADERS if any(row.cells.get(key) for row in whole)]
    missing = []
    for key in keys[:1] if "path" in keys else keys:
        named = replace(table, rows=[row for row in whole if row.cells[key]])
        listing, found = _list_rows(named, key, named.values(key), bad_rows)
        if found:
            if unnamed := [row.origin for row in whole if not row.cells[key]]:
                note(f"Left out {len(unnamed)} rows that name no photo, such as {unnamed[0]}.")
            return listing
        missing.append(listing.photos[0])
    if missing:
        raise RiceleafError(
            f"{missing[0].origin}: there is no photo at {missing[0].path.absolute()}. "
            "Write paths from the table's own folder."
        )
    return Listing([])


def _list_page_export(table: Table, bad_rows: list[str] | None) -> Listing:
    """Every row is listed, as the page's table is of use without its photos too."""
    key = "path" if "path" in table.headers else "exportedas"  # as 0.2.0 named it
    paths = [row.cells.get(key, "") for row in table.rows]
    listing, found = _list_rows(table, key, paths, bad_rows)
    if not found and key == "exportedas":  # the original files may lie beside the table
        names = [row.cells.get("photo", "") for row in table.rows]
        counts = Counter(names)
        unique = [name if counts[name] == 1 else "" for name in names]
        originals, found = _list_rows(table, "photo", unique, bad_rows)
        return originals if found else listing
    return listing


def _list_rows(
    table: Table, key: str, names: list[str], bad_rows: list[str] | None
) -> tuple[Listing, bool]:
    """A photo for each row, and whether any of them exists. `names` come from the column `key`."""
    labels = read_labels(table, key)
    parts = [_part(row, strict=bad_rows is None) for row in table.rows]
    references = {
        at: Reference(
            _written(name),
            table.rows[at].origin,
            only_class(labels.classes[at]),
            parts[at] or part_named(table.path.stem),
        )
        for at, name in enumerate(names)
        if name
    }
    found = locate(list(references.values()), table.path, bad_rows)
    # A row that names no file gets a path below the table itself, which cannot exist.
    paths = [table.path / Path(row.cells.get("photo") or "photo").name for row in table.rows]
    for (at, reference), path in zip(references.items(), found, strict=True):
        paths[at] = path or table.path.parent / reference.written
    note_several_classes(zip(paths, labels.classes, strict=True))
    tie = "check" if is_page_export(table) else "group"
    photos = [
        ListedPhoto(
            paths[at],
            only_class(labels.classes[at]),
            parts[at],
            row.cells,
            label_source=labels.source,
            guess=labels.guesses[at],
            tie="" if means_no_label(row.cells.get(tie, "")) else row.cells[tie],
            origin=row.origin,
        )
        for at, row in enumerate(table.rows)
    ]
    return Listing(photos, headers=table.headers, hint=labels.hint), any(found)


def _written(cell: str) -> str:
    if served := _LABEL_STUDIO.match(cell):
        path = unquote(cell[served.end() :])
        return f"/{path}"  # from a root that only Label Studio knows
    if cell.startswith("file:"):
        return unquote(re.sub(r"^file:(//)?(/(?=\w:))?", "", cell))
    return cell.replace("\\", "/")


def _part(row: Row, strict: bool) -> Part | None:
    split = row.cells.get("split", "")
    if strict and not means_no_label(split) and not part_named(split):
        raise RiceleafError(f"{row.origin}: the split is {split!r}; write train, val or test.")
    return part_named(split)
