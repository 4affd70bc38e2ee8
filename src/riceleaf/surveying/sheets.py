"""A survey's tables, for spreadsheets and for GIS."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from riceleaf.core.files import write_csv, write_json
from riceleaf.core.paths import relative_path
from riceleaf.surveying.columns import PHOTO_COLUMNS, beside, own_columns
from riceleaf.surveying.fieldbook import FieldBook
from riceleaf.surveying.summary import INCIDENCE, Survey
from riceleaf.surveying.tallies import Progress, Tally

SHEETS = ("photos.csv", "plots.csv", "groups.csv", "areas.csv", "plots.geojson")
_AREA_COLUMNS = (
    *("by", "name", "measure", "visits", "first", "last", "days"),
    *("audpc", "audpc_low", "audpc_high", "mean_percent"),
)
_FOR_EXCEL = "utf-8-sig"  # it takes a CSV file for UTF-8 only after a byte-order mark

Row = dict[str, object]


def write_sheets(
    draft: Path, out: Path, survey: Survey, book: FieldBook, causes: Sequence[str]
) -> None:
    """Write `SHEETS`. `groups.csv` is left out if there are no groups.

    Args:
        draft: Where they go.
        out: Where they will finally lie. Paths start from there.
        survey: The tallies.
        book: The photos.
        causes: Those that get a column.
    """
    _write(draft / "photos.csv", _photo_rows(book, out))
    visits = list(_plot_rows(survey, causes))
    _write(draft / "plots.csv", visits)
    if survey.by:
        _write(draft / "groups.csv", _group_rows(survey, causes))
    _write(draft / "areas.csv", _area_rows(survey), _AREA_COLUMNS)
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]},
            "properties": row,
        }
        for row in visits
        if row["latitude"] is not None
    ]
    collection = {"type": "FeatureCollection", "description": INCIDENCE, "features": features}
    write_json(draft / "plots.geojson", collection)


def _write(path: Path, rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
    """The first row names the columns. `columns` serves a table without rows."""
    rest = iter(rows)
    first = [row for row in [next(rest, None)] if row]
    header = list(first[0] if first else columns)
    cells = ([row.get(column) for column in header] for row in chain(first, rest))
    write_csv(path, chain([header], cells), _FOR_EXCEL)


def _with_own(row: Row, own: Mapping[str, str]) -> Row:
    return row | {beside(header, row): cell for header, cell in own.items()}


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _photo_rows(book: FieldBook, out: Path) -> Iterator[Row]:
    own = {key: beside(header, PHOTO_COLUMNS) for key, header in own_columns(book.headers).items()}
    counted: set[int | None] = {None}
    for one in book.observations:
        cells, offset = one.photo.columns, one.clock.utcoffset() if one.clock else None
        values = (
            *(relative_path(one.photo.path, out), one.plot, one.day),
            one.clock and f"{one.clock:%H:%M:%S}",
            None if offset is None else offset.total_seconds() / 3600,
            *(_rounded(degrees, 6) for degrees in one.position or (None, None)),
            *(*one.finding, one.severity, one.group, one.group not in counted),
            *(one.photo.label, cells.get("conclusion") if "verdict" in cells else None),
            *(*one.answer, one.note),
        )
        counted.add(one.group)
        row = dict(zip(PHOTO_COLUMNS, values, strict=True))
        yield row | {header: cells.get(key) for key, header in own.items()}


def _counts(tally: Tally, causes: Sequence[str]) -> Row:
    share = tally.diseased_share
    return {
        "photos": tally.photos,
        "diseased": tally.diseased,
        "diseased_share": share and round(share.value, 4),
        "diseased_low": share and round(share.low, 4),
        "diseased_high": share and round(share.high, 4),
        **{f"cause_{cause}": tally.causes.get(cause, 0) for cause in causes},
        "cause_unsure": tally.cause_unsure,
        "healthy": tally.healthy,
        "undecided": tally.undecided,
        "confirmed": tally.confirmed,
        "measured": tally.measured,
        "mean_severity": _rounded(tally.mean_severity, 2),
        "copies": tally.copies,
        "left_out": tally.left_out,
    }


def _plot_rows(survey: Survey, causes: Sequence[str]) -> Iterator[Row]:
    for plot in survey.plots.values():
        north, east = (_rounded(degrees, 6) for degrees in plot.position or (None, None))
        for day, tally in plot.visits.items():
            row = {"plot": plot.name, "date": day and day.isoformat(), **_counts(tally, causes)}
            yield _with_own(row | {"latitude": north, "longitude": east}, plot.columns)


def _group_rows(survey: Survey, causes: Sequence[str]) -> Iterator[Row]:
    for column, groups in survey.by.items():
        for group in groups.values():
            for day, tally in group.visits.items():
                start = {"by": column, "name": group.name, "date": day, "plots": tally.plots}
                yield start | _counts(tally, causes)


def _area_rows(survey: Survey) -> Iterator[Row]:
    blank = dict.fromkeys(next(iter(survey.plots.values())).columns, "")
    series: list[tuple[str, Mapping[str, Progress]]] = [("plot", survey.plots), *survey.by.items()]
    for column, groups in series:
        for group in groups.values():
            for a in group.areas.values():
                figures = (_rounded(x, 2) for x in (a.audpc, a.low, a.high, a.mean_percent))
                values = (
                    column,
                    group.name,
                    a.measure,
                    a.visits,
                    a.first,
                    a.last,
                    a.days,
                    *figures,
                )
                yield _with_own(
                    dict(zip(_AREA_COLUMNS, values, strict=True)), blank | group.columns
                )
