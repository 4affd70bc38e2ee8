"""Which plot each photo belongs to: by its row, or else by its folder."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import path_text
from riceleaf.diseases.names import rice_class
from riceleaf.inputs.listing import some
from riceleaf.surveying.observations import Observation, full_path, grouped, matching_keys
from riceleaf.surveying.times import is_date_folder
from riceleaf.tables.reading import read_table

PLOT_COLUMNS = ("plot", "plotid", "plotno", "plotnumber", "plotname", "plotcode", "field")
NO_PLOT = "(no plot)"

_SITE_COLUMNS = ("site", "location", "trial", "farm", "village", "field")
_CAMERA_FOLDER = re.compile(r"DCIM|Camera|[1-9]\d\d[A-Z_][A-Z0-9_]{4}")  # as in DCIM/100CANON


def spelling_key(name: str) -> str:
    """`North` and `north ` are one name."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def first_spelling() -> Callable[[str], str]:
    """A function that gives each name as it was first spelled."""
    spellings: dict[str, str] = {}
    return lambda name: spellings.setdefault(spelling_key(name), name)


def set_plots(observations: Sequence[Observation], folders: Sequence[Path]) -> None:
    """Name each photo's plot. A class folder inside a plot's folder confirms that class.

    Args:
        observations: All the photos.
        folders: Those that the user named.
    """
    spelled = first_spelling()
    for photos in grouped(observations, lambda one: one.photo.collection).values():
        keys = matching_keys({key for one in photos for key in one.photo.columns}, PLOT_COLUMNS)
        if keys:
            for one in photos:
                one.plot = one.photo.columns.get(keys[0]) or NO_PLOT
        else:
            _name_by_folder(photos, folders)
    for one in observations:
        one.plot = spelled(one.plot)


def join_plot_table(
    observations: Sequence[Observation], path: Path
) -> tuple[dict[str, str], list[str]]:
    """Add each plot's row to its photos' columns. Return the headers, and what is amiss.

    Args:
        observations: Photos that have their plots.
        path: A table with a row for each plot.
    """
    table = read_table(path, PLOT_COLUMNS)
    key = matching_keys(table.headers, PLOT_COLUMNS)[0]
    headers = {column: header for column, header in table.headers.items() if column != key}
    rows: dict[str, dict[str, str]] = {}
    for row in table.rows:
        cells = {column: row.cells[column] for column in headers}
        if row.cells[key] and rows.setdefault(spelling_key(row.cells[key]), cells) != cells:
            raise RiceleafError(f"{row.origin}: plot {row.cells[key]!r} has another row above.")
    missing: dict[str, None] = {}
    for one in observations:
        if (found := rows.get(spelling_key(one.plot))) is None:
            missing[one.plot] = None
        own = {column: cell for column, cell in one.photo.columns.items() if cell}
        one.photo = replace(one.photo, columns={**one.photo.columns, **(found or {}), **own})
    return headers, [f"{path.name} has no row for {some(missing)}."] if missing else []


def tell_sites_apart(observations: Sequence[Observation]) -> list[str]:
    """If two sites share a plot's name, put each plot's site before it, and say so."""
    keys = matching_keys({key for one in observations for key in one.photo.columns}, _SITE_COLUMNS)
    spelled = first_spelling()

    def site(one: Observation) -> str:
        if one.photo.origin:  # several tables are visits, or several people's phones
            name = one.cell(keys)
        else:
            name = "" if is_date_folder(one.photo.collection) else one.photo.collection
        return "" if spelling_key(name) == spelling_key(one.plot) else spelled(name)

    plots = grouped(observations, lambda one: one.plot)
    shared = [plot for plot, photos in plots.items() if len(set(map(site, photos)) - {""}) > 1]
    if not shared:
        return []
    for one in observations:
        one.plot = "/".join(filter(None, (site(one), one.plot)))
    return [f"Several sites have a plot {shared[0]!r}, so each plot is named after its site too."]


def _name_by_folder(photos: Sequence[Observation], folders: Sequence[Path]) -> None:
    """The plot is the first folder below the top one that is not a date's or a camera's."""
    by_folder = grouped(photos, lambda one: full_path(one.photo.path).parent)
    try:
        top = Path(os.path.commonpath(by_folder))
    except ValueError:  # on several drives
        top = Path()
    holding = (folder for folder in map(full_path, folders) if top.is_relative_to(folder))
    top = max(holding, key=lambda folder: len(folder.parts), default=top)

    def names(parts: Sequence[str]) -> list[str]:
        return [
            path_text(p) for p in parts if not (is_date_folder(p) or _CAMERA_FOLDER.fullmatch(p))
        ]

    below = {folder: names(folder.parts[len(top.parts) :]) for folder in by_folder}
    # Unzipping wraps all the plots in one more folder.
    firsts, seconds = ({"".join(steps[at : at + 1]) for steps in below.values()} for at in (0, 1))
    if len(firsts) == 1 < len(seconds) and all(name and not rice_class(name) for name in seconds):
        below = {folder: steps[1:] for folder, steps in below.items()}
    for folder, steps in below.items():
        plot, *inner = steps or names(top.parts)[-1:] or [NO_PLOT]
        label = next(filter(rice_class, inner), "")
        for one in by_folder[folder]:
            one.plot = plot
            if label and not one.photo.origin:
                one.photo = replace(one.photo, label=label, label_source="folder")
