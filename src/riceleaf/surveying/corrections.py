"""The classes and severities that a person typed into an earlier survey's `photos.csv`."""

from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.progress import counted
from riceleaf.inputs.kinds import SURVEY, kind_of
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.merging import Places, class_of
from riceleaf.inputs.observation import Observation
from riceleaf.inputs.rows import open_tables, read_rows


def keep_corrections(table: Path, listing: Listing) -> None:
    """Carry them over to the listed photos, before a new table replaces that one.

    A class that has since changed in the input too is the later one, and stands.
    """
    draft, place = Listing([table], "labels", {}), Places().of
    try:
        sheets = [s for s in open_tables(table, draft) if kind_of(s) is SURVEY]
        rows = read_rows(sheets, draft)
    except RiceleafError as error:
        raise RiceleafError(
            f"{error} It may hold your corrections: mend it, or move it away."
        ) from error

    def key(photo: Observation) -> str:
        return photo.id or place(photo.path)

    def is_typed(row: Observation) -> bool:
        return class_of(row.label) != class_of(row.exported_label)

    corrected = {key(row): row for row in rows if is_typed(row) or row.severity is not None}
    kept, overtaken = set(), []
    for photo in listing.photos:
        if row := corrected.get(key(photo)):
            kept.add(key(photo))
            photo.severity = row.severity if photo.severity is None else photo.severity
            before = photo.label if photo.exported_label is None else photo.exported_label
            if is_typed(row) and class_of(before) == class_of(row.exported_label):
                photo.label, photo.exported_label, photo.label_source = (
                    row.label,
                    before,
                    "confirmed",
                )
            elif is_typed(row) and class_of(photo.label) != class_of(row.label):
                overtaken.append(row.origin)
    if kept:
        listing.say(
            f"Kept your corrections of {counted(len(kept), 'photo')} from the earlier photos.csv."
        )
    listing.leave_out(overtaken, "correction", "where the input has a newer class")
    absent = [row.origin for name, row in corrected.items() if name not in kept]
    listing.leave_out(absent, "correction", "of photos that are not in the input")
