"""`survey`: how much disease, where and when, from a season of photos."""

import os
from collections.abc import Sequence
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.core.progress import note
from riceleaf.core.results import Results
from riceleaf.diagnosis.verdicts import NO_HEALTHY_CLASS
from riceleaf.diseases.names import is_healthy
from riceleaf.inputs.sources import Data
from riceleaf.model import Model, open_model
from riceleaf.surveying.copies import add_groups
from riceleaf.surveying.dates import ORDERS, DateOrder
from riceleaf.surveying.fieldbook import FieldBook, read_field_book
from riceleaf.surveying.findings import add_findings
from riceleaf.surveying.report import REPORT_FILES, write_report
from riceleaf.surveying.sheets import SHEETS, write_sheets
from riceleaf.surveying.summary import Survey, summarise

RESULTS = (*SHEETS, *REPORT_FILES)
_PROBLEMS_NAMED = 10


def survey(
    data: Data,
    out: StrPath,
    model: Model | StrPath | None = None,
    *,
    by: str | Sequence[str] | None = None,
    plots: StrPath | None = None,
    date_order: DateOrder | None = None,
    utc_offset: float | None = None,
    severity: bool = True,
    overwrite: bool = False,
) -> Survey:
    """Tally each plot and day, and write the tables, a map and a report. Call again to resume.

    Args:
        data: One or more of: a folder with a folder per plot, a field book, the page's export.
        out: The folder for the results.
        model: A model, its file or its run's folder. Default: the bundled model.
        by: A column such as `variety`, or several. Each of its values gets a curve and an area.
        plots: A table with a row for each plot, whose columns are added to the plot's photos.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 03/04/2026.
        utc_offset: Hours from UTC to the field's time, for a table whose times are in UTC.
        severity: Also measure the diseased area of leaves on a plain background.
        overwrite: Replace earlier results in `out`.
    """
    sources = [Path(s) for s in ([data] if isinstance(data, str | os.PathLike) else data)]
    _check_call(sources, plots, Path(out), date_order, utc_offset)
    opened = open_model(model)
    labels = opened.info.labels
    with Results(out, RESULTS, overwrite) as results:
        columns = [by] if isinstance(by, str) else by or ()
        book = read_field_book(sources, plots, columns, date_order, utc_offset)
        photos = book.observations
        notes = book.notes + add_findings(photos, opened, severity)
        if all(one.finding.status == "unreadable" for one in photos):
            first = photos[0]
            raise RiceleafError(f"No photo can be read. {first.photo.path}: {first.note}")
        notes += add_groups(photos)
        if not any(map(is_healthy, labels)):
            notes.append(NO_HEALTHY_CLASS)
        _name_problems(book, notes)
        found = summarise(book, opened.info.name, notes)
        causes = {*(label for label in labels if not is_healthy(label)), *found.total.causes}
        write_sheets(results.draft, results.out, found, book, sorted(causes))
        write_report(results.draft, found)
    return found


def _check_call(
    sources: Sequence[Path],
    plots: StrPath | None,
    out: Path,
    date_order: str | None,
    utc_offset: float | None,
) -> None:
    if not sources:
        raise UsageError("Name a folder of photos, a field book or the page's export.")
    if date_order not in (None, *ORDERS):
        raise UsageError(f"--date-order takes {', '.join(ORDERS)}, not {date_order!r}.")
    if utc_offset is not None and not -12 <= utc_offset <= 14:
        raise UsageError("--utc-offset takes hours from -12 to 14, such as 5.5.")
    for table in filter(Path.is_file, [*sources, *([Path(plots)] if plots else [])]):
        if any((out / name).is_file() and (out / name).samefile(table) for name in SHEETS):
            raise UsageError(f"The results would replace {table}. Choose another folder for --out.")


def _name_problems(book: FieldBook, notes: Sequence[str]) -> None:
    for problem in book.bad_rows:
        note(f"Passed over a row. {problem}")
    problems = [one for one in book.observations if one.note]
    for one in problems[:_PROBLEMS_NAMED]:
        note(f"{one.photo.origin or path_text(one.photo.path)}: {one.note}")
    if (more := len(problems) - _PROBLEMS_NAMED) > 0:
        note(f"{more} more photos have a note in photos.csv.")
    for text in notes:
        note(text)
