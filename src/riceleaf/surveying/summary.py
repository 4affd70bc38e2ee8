"""What a survey found, for each plot, each group and the whole."""

import unicodedata
from datetime import date
from itertools import pairwise

from pydantic import BaseModel

from riceleaf.core.progress import some
from riceleaf.diseases.names import in_words, name_key
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.observation import grouped
from riceleaf.inputs.plots import NO_PLOT
from riceleaf.inputs.positions import centre
from riceleaf.surveying.findings import SurveyPhoto
from riceleaf.surveying.tallies import SEASON_DAYS, Progress, Tally, follow, natural_order, tally
from riceleaf.tables.table import Table

NO_VALUE = "(none)"
INCIDENCE = "A share of photos is incidence only if the leaves were picked at random."
_ROWS_SHOWN = 20


class Survey(BaseModel):
    """What `survey` returns."""

    model: str
    collections: list[str]
    total: Tally  # every photo
    overall: Progress  # all plots, round by round
    plots: dict[str, Progress]
    by: dict[str, dict[str, Progress]]  # [column][value]
    unreadable: int  # photos that could not be read, and have no answer in a table
    bad_rows: list[str]  # what is wrong with each row or folder that was passed over
    notes: list[str]  # how the inputs were read, and all that was left out

    @property
    def days(self) -> list[date]:
        return sorted({day for plot in self.plots.values() for day in plot.visits if day})

    @property
    def worst_first(self) -> list[Progress]:
        """The plots, by the share diseased at their latest visits."""

        def share(plot: Progress) -> tuple[float, float]:
            found = plot.latest.diseased_share
            return (-found.value, -found.low) if found else (1, 0)

        return sorted(self.plots.values(), key=share)

    @property
    def table(self) -> Table:
        """The latest visits of the worst plots."""
        plots = self.worst_first[:_ROWS_SHOWN]
        which = f"the worst {len(plots)} plots" if len(self.plots) > len(plots) else "each plot"
        return Table(
            f"The latest visit to {which}",
            ("Plot", "Date", "Photos", "Diseased (95% interval)", "Undecided", "Commonest cause"),
            [
                (
                    *(plot.name, str(plot.latest_day or "no date"), plot.latest.photos),
                    *(share_in_words(plot.latest), plot.latest.undecided),
                    next(map(in_words, plot.latest.causes), None),
                )
                for plot in plots
            ],
        )

    def __repr__(self) -> str:
        return f"<Survey of {len(self.plots)} plots: {self.total.photos} distinct photos>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return f"{self.table._repr_html_()}<p>{INCIDENCE}</p>"


def share_in_words(counts: Tally) -> str | None:
    """Such as `40% (22–61%)`."""
    share = counts.diseased_share
    return f"{share.value:.0%} ({100 * share.low:.0f}–{share.high:.0%})" if share else None


def summarise(photos: list[SurveyPhoto], listing: Listing, by: list[str], model: str) -> Survey:
    by_plot = grouped(photos, lambda one: one.plot)
    if all(one.group is None for one in by_plot.get(NO_PLOT, ())) and len(by_plot) > 1:
        by_plot.pop(NO_PLOT, None)  # a row such as "Total" makes no plot
    plots = {name: follow(name, by_plot[name]) for name in sorted(by_plot, key=natural_order)}
    # A column with one value in each plot, such as its variety, describes the plots.
    for key, header in listing.own_headers.items():
        values = {name: _values(by_plot[name], key) for name in plots}
        if all(len(found) < 2 for found in values.values()) and any(values.values()):
            for name, found in values.items():
                plots[name].columns[header] = next(iter(found), "")
    for name, plot in plots.items():
        plot.position = centre(by_plot[name])
    gaps = [
        f"{name} ({earlier} to {later})"
        for name, plot in plots.items()
        for earlier, later in pairwise(filter(None, plot.visits))
        if (later - earlier).days > SEASON_DAYS
    ]
    if gaps:
        listing.say(
            f"Some visits lie over {SEASON_DAYS} days apart: {some(gaps)}. Check those dates. No "
            "area under a curve spans such a gap."
        )
    return Survey(
        model=model,
        collections=sorted({one.collection for one in photos}),
        total=tally(photos),
        overall=follow("All plots", photos),
        plots=plots,
        by={column: _groups(photos, name_key(column)) for column in by},
        unreadable=sum(not one.answer for one in photos),
        bad_rows=listing.for_report(listing.faults),
        notes=listing.for_report(listing.notes),
    )


def _values(photos: list[SurveyPhoto], key: str) -> list[str]:
    cells = filter(None, dict.fromkeys(one.columns.get(key) for one in reversed(photos)))
    return list({_spelling(cell): cell for cell in cells}.values())


def _groups(photos: list[SurveyPhoto], key: str) -> dict[str, Progress]:
    groups = grouped(photos, lambda one: _spelling(one.column(key) or NO_VALUE)).values()
    named = {group[0].column(key) or NO_VALUE: group for group in groups}
    return {value: follow(value, named[value]) for value in sorted(named, key=natural_order)}


def _spelling(value: str) -> str:
    """Not `plot_key`, as `N+` and `N-`, or the doses 0.5 and 0.05, are different treatments."""
    return " ".join(unicodedata.normalize("NFC", value).casefold().split())
