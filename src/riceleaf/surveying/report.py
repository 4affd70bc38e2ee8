"""A survey's report: one page that fetches nothing, and its charts as files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from riceleaf.reports.page import figure_files, write_figures, write_page
from riceleaf.surveying import charts
from riceleaf.surveying.summary import INCIDENCE, Survey, share_in_words
from riceleaf.surveying.tallies import Progress

_GROUP_CHARTS = "by-column"  # a folder among the charts
_CHARTS = ("map", "progress", "severity", "plots-progress", "plots-severity")
REPORT_FILES = (*figure_files(_CHARTS, ()), f"charts/{_GROUP_CHARTS}", "report.html")


def write_report(folder: Path, survey: Survey) -> None:
    """Write `REPORT_FILES`. A chart that would be empty is left out."""
    prefixes = {
        column: f"{_GROUP_CHARTS}/{number}-" + re.sub(r"\W+", "-", column)[:40] + "-"
        for number, column in enumerate(survey.by, 1)
    }
    figures = [*_curves("plots-", list(survey.plots.values()))]
    if len(survey.plots) > 1:
        figures += _curves("", [survey.overall])
    for column, groups in survey.by.items():
        figures += _curves(prefixes[column], list(groups.values()))
    if placed := [plot for plot in survey.worst_first if plot.position]:
        figures.append(("map", charts.plot_map(placed)))
    write_page(
        folder / "report.html",
        "surveying/survey.html",
        survey=survey,
        days=survey.days,
        charts=write_figures(folder, figures, {}),
        prefixes=prefixes,
        placed=len(placed),
        incidence=INCIDENCE,
        share_in_words=share_in_words,
    )


def _curves(prefix: str, series: Sequence[Progress]) -> Iterator[tuple[str, Figure]]:
    if any("diseased" in one.areas for one in series):
        yield f"{prefix}progress", charts.progress_chart(series)
    if any("severity" in one.areas for one in series):
        yield f"{prefix}severity", charts.severity_chart(series)
