"""From folders and tables to observations that know their plot, day and position."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from riceleaf.core.errors import UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.diseases.names import name_key
from riceleaf.inputs.sources import list_photos
from riceleaf.photos import read_capture
from riceleaf.surveying import plots, times
from riceleaf.surveying.dates import DateOrder
from riceleaf.surveying.observations import Observation, Position, full_path
from riceleaf.surveying.positions import position_keys, read_position


@dataclass(frozen=True)
class FieldBook:
    observations: list[Observation]
    headers: dict[str, str]  # the tables' columns as written, by `name_key`
    by: list[str]  # the headers of the columns to group by
    bad_rows: list[str]  # what is wrong with each row that was passed over
    notes: list[str]  # what the user should know


def read_field_book(
    sources: Sequence[Path],
    plot_table: StrPath | None,
    by: Sequence[str],
    date_order: DateOrder | None,
    utc_offset: float | None,
) -> FieldBook:
    """List and place every photo, without decoding any. A wrong call is refused here.

    Args:
        sources: Folders and tables.
        plot_table: A table with a row for each plot.
        by: Columns to group by.
        date_order: That of day, month and year, if the user has stated it.
        utc_offset: Hours from UTC to the field's time.
    """
    bad_rows: list[str] = []
    listing = list_photos(sources, class_folders=False, bad_rows=bad_rows)
    once = {(full_path(p.path), p.origin): p for p in listing.photos}
    observations, headers = [Observation(photo) for photo in once.values()], dict(listing.headers)
    plots.set_plots(observations, [source for source in sources if source.is_dir()])
    notes = plots.tell_sites_apart(observations)
    notes += times.set_table_times(observations, date_order, utc_offset)
    if plot_table:
        if not Path(plot_table).is_file():
            raise UsageError(f"There is no table at {plot_table}.")
        more_headers, more_notes = plots.join_plot_table(observations, Path(plot_table))
        headers, notes = more_headers | headers, notes + more_notes
    known = {"collection": "collection"} | headers
    keys = dict.fromkeys(name_key(path_text(column)) for column in by)
    for key in keys:
        if key not in (*known, "plot"):
            raise UsageError(
                f"No table has a column {key!r}. --by takes: {', '.join(known.values())}. "
                "A table with a row for each plot adds columns: name it with --plots."
            )
    _add_positions_and_exif(observations, list(headers))
    times.set_folder_dates(observations, sources, date_order)
    columns = [known[key] for key in keys if key != "plot"]
    return FieldBook(observations, headers, columns, bad_rows, notes)


def _add_positions_and_exif(observations: Sequence[Observation], headers: Sequence[str]) -> None:
    keys = position_keys(headers)
    captures = map_ahead(read_capture, (one.photo.path for one in observations))
    for one, capture in zip(
        observations, track(captures, "Reading dates", len(observations)), strict=True
    ):
        times.set_capture_time(one, capture.time)
        try:
            one.position = read_position(one.photo.columns, keys)
        except ValueError as error:
            one.remark(str(error))
        if not one.position and capture.latitude is not None and capture.longitude is not None:
            one.position = Position(capture.latitude, capture.longitude)
