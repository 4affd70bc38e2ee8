"""`survey`: how much disease, where and when, from a season of photos."""

import os
from collections.abc import Sequence
from datetime import date, time
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.core.guard import refuse_replacing_inputs
from riceleaf.core.progress import note
from riceleaf.core.results import Results
from riceleaf.dataset.duplicates.store import frame_store
from riceleaf.diagnosis.verdicts import NO_HEALTHY_CLASS
from riceleaf.diseases.names import is_healthy, name_key
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.dates import ORDERS, DateOrder
from riceleaf.inputs.labels import check_class_names
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.placing import place_photos
from riceleaf.inputs.sources import Data, add_photos, listing_of
from riceleaf.model import Model, open_model
from riceleaf.surveying.copies import add_groups, to_search
from riceleaf.surveying.corrections import CORRECTIONS, apply_corrections, read_corrections
from riceleaf.surveying.findings import SurveyPhoto, add_findings, examine_photos
from riceleaf.surveying.report import REPORT_FILES, write_report
from riceleaf.surveying.sheets import SHEETS, write_sheets
from riceleaf.surveying.summary import Survey, summarise
from riceleaf.surveying.tallies import natural_order

RESULTS = (CORRECTIONS, *SHEETS, *REPORT_FILES)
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
    columns: Columns | None = None,
    severity: bool = True,
    overwrite: bool = False,
) -> Survey:
    """Tally each plot and day, and write the tables, a map and a report. Call again to resume.

    Args:
        data: One or more of: a folder per plot, a field book, an app's export, a folder of those.
        out: The folder for the results.
        model: A model, its file or its run's folder. Default: the bundled model, and for the
            app's photos the phone's own answers.
        by: A column such as `variety`, or several. Each of its values gets a curve and an area.
        plots: A table with a row for each plot, whose columns are added to the plot's photos.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 03/04/2026.
        utc_offset: Hours from UTC to the field's time, for a table whose times are in UTC.
        columns: The header for each role that riceleaf should not choose: `{"plot": "Parcelle"}`.
        severity: Also measure the diseased area of leaves on paper or in close-ups.
        overwrite: Replace earlier results in `out`.
    """
    sources = [Path(s) for s in ([data] if isinstance(data, str | os.PathLike) else data)]
    if not sources:
        raise UsageError("Name a folder of photos, a field book or the app's export.")
    if date_order not in (None, *ORDERS):
        raise UsageError(f"--date-order takes {', '.join(ORDERS)}, not {date_order!r}.")
    if utc_offset is not None and not -12 <= utc_offset <= 14:
        raise UsageError("--utc-offset takes hours from -12 to 14, such as 5.5.")
    refuse_replacing_inputs([*sources, Path(plots or ".")], [Path(out, name) for name in SHEETS])
    opened = open_model(model)
    labels = opened.info.labels
    with Results(out, RESULTS, overwrite) as results:
        corrections = read_corrections(results.out)
        with listing_of(sources, "places", columns, date_order, utc_offset) as listing:
            add_photos(listing, class_folders=False)
            place_photos(listing, plots)
            check_class_names(listing, opened.info)
            headers = _grouping_headers([by] if isinstance(by, str) else by or (), listing)
        said, photos = len(listing.notes), [SurveyPhoto(**vars(one)) for one in listing.photos]
        photos.sort(key=_in_the_field)
        listing.photos, listing.rows = [], []
        for one in photos:
            if one.check and one.answer:
                one.keeps_answer = model is None or one.answer.model == opened.info.name
        with frame_store() as store:
            searched = to_search(photos)
            examine_photos(photos, opened, severity=severity, searched=searched, store=store)
            apply_corrections(corrections, photos, results, listing)
            add_findings(photos, opened.info)
            if all(one.finding.status == "unreadable" for one in photos):
                raise RiceleafError(f"No photo can be read. {photos[0].path}: {photos[0].note}")
            add_groups(photos, store, listing)
        if not any(map(is_healthy, labels)):
            listing.say(NO_HEALTHY_CLASS)
        listing.notes += _problems(photos)
        found = summarise(photos, listing, headers, opened.info.name)
        for line in listing.notes[said:]:
            note(line)
        causes = {*(label for label in labels if not is_healthy(label)), *found.total.causes}
        write_sheets(results, found, photos, listing.own_headers, sorted(causes))
        write_report(results.draft, found)
    return found


def _in_the_field(one: SurveyPhoto) -> tuple[object, ...]:
    """Exports are sorted, so that their order changes nothing. Other photos keep their order."""
    if not one.id:
        return ()
    clock = (one.clock or time()).replace(tzinfo=None)
    return natural_order(one.plot), one.day or date.min, clock, one.id


def _grouping_headers(by: Sequence[str], listing: Listing) -> list[str]:
    """The headers that `--by` names, as the tables spell them."""
    known = {"collection": "collection"} | listing.headers
    keys = [key for key in dict.fromkeys(name_key(path_text(c)) for c in by) if key != "plot"]
    for key in keys:
        if key not in known:
            raise UsageError(
                f"No table has a column {key!r}. --by takes: {', '.join(known.values())}. "
                "A table with a row for each plot adds columns: name it with --plots."
            )
    return [known[key] for key in keys]


def _problems(photos: Sequence[SurveyPhoto]) -> list[str]:
    lines = [f"{one.origin or path_text(one.path)}: {one.note}" for one in photos if one.note]
    if (more := len(lines) - _PROBLEMS_NAMED) > 0:
        lines[_PROBLEMS_NAMED:] = [f"{more} more photos have a note in photos.csv."]
    return lines
