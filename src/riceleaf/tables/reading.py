"""Tables as spreadsheets save them: CSV in any dialect, and workbooks."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import plain_cell
from riceleaf.core.progress import note
from riceleaf.diseases.names import name_key
from riceleaf.tables.text import MAX_TEXT_BYTES, read_text

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOK_SUFFIXES)
_HEADER_WITHIN_ROWS = 50

Lines = Iterator[tuple[int, list[str]]]  # each row's line number and cells


@dataclass(frozen=True)
class Row:
    origin: str  # the file and line, for messages
    cells: dict[str, str]  # under every key of the table's `headers`


@dataclass(frozen=True)
class Table:
    path: Path
    headers: dict[str, str]  # each column's `name_key`, and its header as written
    rows: list[Row]

    def values(self, key: str) -> list[str]:
        """A column's cells.

        Args:
            key: The column's key.
        """
        return [row.cells[key] for row in self.rows]


def read_table(
    path: Path,
    needs: Collection[str],
    knows: Collection[str] = (),
    bad_rows: list[str] | None = None,
) -> Table:
    """Read a table, skipping titles, blank rows and repeated headers. Every cell becomes text.

    Args:
        path: A CSV file or a workbook. Of several sheets, the one that fits best is read.
        needs: Keys of columns, as `name_key` gives them. The header holds at least one.
        knows: Keys of other columns that help to tell the header from a title.
        bad_rows: If given, a malformed row is skipped, and the cause is added to this list.
    """
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise RiceleafError(
            f"{path} is neither a folder nor a table. Unzip an archive; save a spreadsheet as "
            ".xlsx or CSV."
        )
    known = {*needs, *knows}
    try:
        workbook = path.suffix.lower() in _WORKBOOK_SUFFIXES
        readings = _sheets(path) if workbook else _dialects(path)
        found = []
        for place, lines in readings:
            top = list(islice(lines, _HEADER_WITHIN_ROWS))
            for at, (_, cells) in enumerate(top):
                keys = {name_key(cell) for cell in cells}
                if not keys.isdisjoint(needs):
                    found.append(((len(keys & known), len(keys - {""})), place, top[at:], lines))
        if not found:
            raise RiceleafError(f"{path} has no header row with a column `{next(iter(needs))}`.")
        score, place, top, lines = max(found, key=lambda candidate: candidate[0])
        if any(other != place and fit[0] == score[0] for fit, other, *_ in found):
            note(f"Several sheets hold such a table. Read only {place}.")
        return _table(path, place, iter([*top, *lines]), known, bad_rows)
    except (csv.Error, CalamineError, BadZipFile) as error:
        raise RiceleafError(f"{path} cannot be read as a table: {error}.") from error


def refuse_row(cause: str, bad_rows: list[str] | None) -> None:
    """Fail, unless the caller collects bad rows in order to go on without them.

    Args:
        cause: Names the row and what is wrong with it.
        bad_rows: Receives the cause. If it is None, the cause is raised.
    """
    if bad_rows is None:
        raise RiceleafError(cause)
    bad_rows.append(cause)


def _table(
    path: Path, place: str, lines: Lines, known: Collection[str], bad_rows: list[str] | None
) -> Table:
    _, header = next(lines)
    keys = [name_key(plain_cell(cell)) for cell in header]
    for key in known:
        if keys.count(key) > 1:
            raise RiceleafError(f"{path} has two columns named {key!r}. Rename one.")
    headers = {key: plain_cell(cell) for key, cell in zip(keys, header, strict=True) if key}
    rows = []
    for line, raw in lines:
        cells, origin = [plain_cell(cell) for cell in raw], f"{place}, line {line}"
        if any(cells[len(keys) :]):
            cause = "has more cells than the header. Quote cells that hold the separator."
            refuse_row(f"{origin} {cause}", bad_rows)
            continue
        row = dict.fromkeys(headers, "") | {k: c for k, c in zip(keys, cells, strict=False) if k}
        repeats_header = all(name_key(cell) == key for key, cell in row.items())
        if any(row.values()) and not repeats_header:
            rows.append(Row(origin, row))
    return Table(path, headers, rows)


def _dialects(path: Path) -> Iterator[tuple[str, Lines]]:
    """The file as each separator splits it."""
    text = read_text(path).replace("\0", "")  # some databases pad their text with it

    def lines(separator: str) -> Lines:
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        return ((reader.line_num, cells) for cells in reader)

    return ((str(path), lines(separator)) for separator in ",;\t|")


def _sheets(path: Path) -> Iterator[tuple[str, Lines]]:
    size = path.stat().st_size
    if is_zipfile(path):
        with ZipFile(path) as archive:  # pictures pasted into the sheets are never unpacked
            size = sum(
                part.file_size for part in archive.filelist if part.filename.endswith(".xml")
            )
    if size > MAX_TEXT_BYTES:
        raise RiceleafError(f"{path} unpacks to over the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                merges = path.suffix.lower() != ".ods"  # the library cannot read those of ODS
                grid = _grid(
                    workbook.get_sheet_by_name(about.name, load_merged_cells=merges), merges
                )
                yield f"{path}, sheet {about.name!r}", enumerate(grid, 1)


def _grid(sheet: CalamineSheet, merges: bool) -> list[list[str]]:
    grid = [[_as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # A plot or a label that is merged down several rows holds for each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime):  # a workbook holds it as a fraction of a day
        return str((cell + timedelta(seconds=0.5)).replace(microsecond=0))
    return re.sub(r"\.0$", "", str(cell)) if isinstance(cell, float) else str(cell)
