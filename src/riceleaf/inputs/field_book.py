"""PhenoApps Field Book puts the plot's unique id, the trait and the time in a photo's name.

The trait is also the name of the photo's folder.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from riceleaf.core.files import path_text
from riceleaf.inputs.kinds import FIELD_BOOK_TIME
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.observation import Observation
from riceleaf.tables.table import Table

_NAME = re.compile(rf"(?P<trait>[^/]+)/(?P<plot>.+)_(?P=trait){FIELD_BOOK_TIME}")


def unique_id_column(
    table: Table, rows: Sequence[int], photos: Sequence[Observation]
) -> int | None:
    """Its header is the user's choice. The photos' names show which column it is."""
    named = [(at, n["plot"]) for at, p in zip(rows, photos, strict=True) if (n := _read(p.path))]
    columns = range(len(table.headings)) if named else ()
    return next((c for c in columns if all(table.rows[at][c] == plot for at, plot in named)), None)


def place_by_names(listing: Listing) -> None:
    """The table format has no dates, and names only one photo of each plot and trait."""
    names = [_read(photo.path) for photo in listing.photos]
    pairs = list(zip(listing.photos, names, strict=True))
    rows = {name["plot"]: photo for photo, name in pairs if name and photo.origin}
    seen, listing.photos = set(), []
    for photo, name in pairs:
        if name and not photo.origin:
            if name[0] in seen:  # each bundle holds the earlier photos again
                continue
            row = rows.get(name["plot"], Observation(photo.path, plot=name["plot"]))
            photo.id, photo.plot, photo.design = path_text(photo.path.name), row.plot, row.design
            photo.columns = row.columns
            listing.say("Took the plots of photos with no row from the names that Field Book gave.")
        if name:
            seen.add(name[0])
            with suppress(ValueError):
                photo.day = photo.day or date.fromisoformat(name["day"])
        listing.photos.append(photo)


def _read(path: Path) -> re.Match[str] | None:
    return _NAME.fullmatch(path_text(f"{path.parent.name}/{path.name}"))
