"""A survey's tables, for spreadsheets and for GIS."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from riceleaf.core.files import write_json
from riceleaf.core.paths import relative_path
from riceleaf.core.results import Results
from riceleaf.diseases.names import name_key
from riceleaf.inputs.observation import Answer
from riceleaf.surveying.findings import SurveyPhoto
from riceleaf.surveying.summary import INCIDENCE, Survey
from riceleaf.surveying.tallies import Progress, Tally
from riceleaf.tables.writing import FOR_EXCEL, write_csv

SHEETS = ("photos.csv", "plots.csv", "groups.csv", "areas.csv", "plots.geojson")
_AREA_COLUMNS = (
    *("by", "name", "measure", "visits", "first", "last", "days"),
    *("audpc", "audpc_low", "audpc_high", "mean_percent"),
)

Row = dict[str, object]


def write_sheets(
    results: Results,
    survey: Survey,
    photos: Sequence[SurveyPhoto],
    own_headers: Mapping[str, str],
    causes: Sequence[str],
) -> None:
    """Write `SHEETS`, with a column for each of `causes`. `groups.csv` needs `--by`."""
    draft = results.draft
    _write(draft / "photos.csv", _photo_rows(photos, own_headers, results.out))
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
    first = list(islice(rest, 1))
    header = list(first[0] if first else columns)
    cells = ([row.get(column) for column in header] for row in chain(first, rest))
    write_csv(path, chain([header], cells), FOR_EXCEL)


def _with_own(row: Row, own: Mapping[str, str]) -> Row:
    """Add the user's columns. One that has the name of one of ours is marked."""
    marked = _marked(tuple(row), tuple(own))
    return row | dict(zip(marked, own.values(), strict=True))


@functools.lru_cache(8)
def _marked(ours: tuple[str, ...], own: tuple[str, ...]) -> list[str]:
    keys = set(map(name_key, ours))
    return [f"{header} (yours)" if name_key(header) in keys else header for header in own]


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _photo_rows(
    photos: Sequence[SurveyPhoto], own_headers: Mapping[str, str], out: Path
) -> Iterator[Row]:
    firsts: dict[int | None, SurveyPhoto] = {}
    for one in photos:
        offset, answer = one.clock.utcoffset() if one.clock else None, one.answer or Answer()
        north, east = (_rounded(degrees, 6) for degrees in one.position or (None, None))
        first = one if one.group is None else firsts.setdefault(one.group, one)
        row: Row = {
            "path": relative_path(one.path, out),
            "plot": one.plot,
            "date": one.day,
            "time": one.clock and f"{one.clock:%H:%M:%S}",
            "utc_offset": None if offset is None else offset.total_seconds() / 3600,
            "latitude": north,
            "longitude": east,
            **one.finding._asdict(),
            "severity": one.counted_severity,
            "group": one.group,
            "counted": one.group is not None and first is one,
            "confirmed": one.label,
            "conclusion": one.conclusion,
            **{
                name: cell
                for name, cell in answer._asdict().items()
                if name not in ("model", "scene")
            },
            "note": one.note,
            # The rest lets a later survey know each photo again, and what a person has edited.
            "answered_by": answer.model,
            "observation_id": one.id,
            "last_changed": one.changed and one.changed.isoformat(timespec="milliseconds"),
            "copy_of": one.copy_of and (first.copy_of or one.copy_of),
            "accuracy_m": one.accuracy_m,
            "confirmed_in_input": one.label if one.exported_label is None else one.exported_label,
            "severity_in_input": one.severity,
            "measured_severity": one.measured,
            "digest": "" if one.id else one.digest,
            "scene": answer.scene,
        }
        yield _with_own(row, {h: one.columns.get(key, "") for key, h in own_headers.items()})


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
                span = (a.measure, a.visits, a.first, a.last, a.days)
                figures = (_rounded(x, 2) for x in (a.audpc, a.low, a.high, a.mean_percent))
                cells = (column, group.name, *span, *figures)
                row: Row = dict(zip(_AREA_COLUMNS, cells, strict=True))
                yield _with_own(row, blank | group.columns)
