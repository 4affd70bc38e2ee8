from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import riceleaf
from riceleaf.cli import options
from riceleaf.core.progress import printable


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


def survey(
    data: Annotated[
        list[Path],
        Argument(help="A folder per plot, a field book, an app's export, or a folder of those."),
    ],
    out: options.Out,
    model: options.ModelFile = None,
    by: Annotated[
        list[str] | None,
        Option(help="Also follow each value of a table's column. Repeatable.", metavar="COLUMN"),
    ] = None,
    plots: Annotated[
        Path | None, Option(help="A table with a row for each plot: variety, treatment and so on.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, Option(help="How to read a date such as 03/04/2026.")
    ] = None,
    utc_offset: Annotated[
        float | None,
        Option(help="The field's hours from UTC, for a table in UTC.", metavar="HOURS"),
    ] = None,
    column: options.Column = None,
    severity: Annotated[
        bool, Option(help="Measure the diseased area of leaves on paper or in close-ups.")
    ] = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Count disease by plot and day, with curves, a map and a report. Repeat to resume.

    Example: riceleaf survey fieldbook.xlsx --by variety --out season
    """
    found = riceleaf.survey(
        data,
        out,
        model,
        by=by,
        plots=plots,
        date_order=date_order.value if date_order else None,
        utc_offset=utc_offset,
        columns=options.columns(column),
        severity=severity,
        overwrite=overwrite,
    )
    from riceleaf.surveying.summary import INCIDENCE  # needs the extra too

    total, table = found.total, found.table
    print(f"{table.text()}\n{INCIDENCE}")
    print(
        f"All visits: {total.photos} distinct photos; {total.diseased} diseased, of which "
        f"{total.cause_unsure} with the cause unsure; {total.healthy} healthy; "
        f"{total.undecided} undecided.\nFiles not counted: {total.copies} as copies, "
        f"{total.left_out} as unreadable, not rice or undated copies."
    )
    print(printable(f"Report: {out / 'report.html'}"))
    raise Exit(1 if found.unreadable or found.bad_rows else 0)
