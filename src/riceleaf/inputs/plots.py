"""Which plot each photo belongs to: by its row, or else by its folder."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import path_text
from riceleaf.core.progress import some
from riceleaf.core.tree import is_folder
from riceleaf.diseases.names import means_no_label, name_key, plot_key, rice_class
from riceleaf.inputs.columns import Layout, read_layout
from riceleaf.inputs.dates import date_in_name
from riceleaf.inputs.field_book import unique_id_column
from riceleaf.inputs.forms import is_submission_folder
from riceleaf.inputs.kinds import FIELD_BOOK, USUAL
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.locating import is_camera_folder
from riceleaf.inputs.observation import Observation, grouped
from riceleaf.inputs.positions import read_positions
from riceleaf.tables.reading import read_table

NO_PLOT = "(no plot)"
DESIGN = ("site", "block", "variety", "treatment")

_NO_ROW = "No row names this photo, so its plot is not known."
_VISIT = re.compile(r"(week|wk|visit|round|day|dat|dai|das)\d+|\d+(dat|dai|das)")


def one_spelling(names: Sequence[str]) -> Callable[[str], str]:
    """Gives all spellings of a name the same one, whatever their order: the commonest."""
    alike = grouped(names, plot_key).values()
    best = [min(set(same), key=lambda name: (-same.count(name), name)) for same in alike]
    spellings = {name: one for same, one in zip(alike, best, strict=True) for name in set(same)}
    return spellings.__getitem__


def read_plots(
    layout: Layout, rows: Sequence[int], photos: Sequence[Observation], listing: Listing
) -> None:
    """Set each photo's plot, and what its row says of that plot."""
    table = layout.table
    if "plot" not in listing.columns:
        if layout.kind is FIELD_BOOK:
            unique = unique_id_column(table, rows, photos)
            layout.roles["plot"] = layout.roles.get("plot", 0) if unique is None else unique
        elif layout.kind.groups and "plot" not in layout.roles:  # its folders are no plots
            raise UsageError(
                f"{table.title} has no column `plot`. Name it with --column plot=HEADER, or pass "
                f"--column plot= if there is none. It has {', '.join(table.headings)}."
            )
    converted = table.source.converted.get(layout.roles.get("plot", -1))
    if converted and "plot" not in listing.columns:
        raise UsageError(
            f"{converted} names a plot, but the workbook holds it as a number or a date, as it "
            "does when 1.10 or 1-2 is typed. Format the column as text and type it again, or pass "
            f"--column plot={layout.header('plot')} if it is right."
        )
    has_plots = "plot" in layout.roles or layout.kind.groups
    plots, design = layout.cells("plot"), {r: layout.cells(r) for r in DESIGN if r in layout.roles}
    for at, photo in zip(rows, photos, strict=True):
        photo.plot = plots[at] or NO_PLOT if has_plots else ""
        photo.design = {
            r: cells[at] for r, cells in design.items() if not means_no_label(cells[at])
        }


def name_by_folders(photos: Sequence[Observation], listing: Listing) -> None:
    """Name the plots that no table names. A class folder inside a plot's confirms that class."""
    known = {plot_key(photo.plot) for photo in photos if photo.plot}
    for photo in photos:
        if not photo.plot and not photo.origin and is_submission_folder(photo.path.parent):
            photo.plot = NO_PLOT
            photo.remark(_NO_ROW)
    for collection in grouped(photos, lambda photo: photo.collection).values():
        in_rows = {photo.path.parent for photo in collection if photo.plot}
        for steps, inside in _folder_steps([p for p in collection if not p.plot], listing):
            site, level = _level("site", listing), _level("plot", listing) or 1
            label = next(filter(rice_class, steps[level:]), "")
            for photo in inside:
                photo.plot = "".join(steps[level - 1 : level]) or NO_PLOT
                # A table names the plots of this folder's other photos, so the folder is no plot.
                if photo.path.parent in in_rows and plot_key(photo.plot) not in known:
                    photo.plot = NO_PLOT
                    photo.remark(_NO_ROW)
                if site:
                    photo.design = {**photo.design, "site": "".join(steps[site - 1 : site])}
                if label and not photo.label:
                    photo.label, photo.label_source = label, "folder"


def is_visit(name: str) -> bool:
    """Whether a folder is named for a time, such as `2026-04-03` or `week 2`."""
    return bool(date_in_name(name) or _VISIT.fullmatch(name_key(name).removesuffix(".zip")))


def _level(role: str, listing: Listing) -> int | None:
    """`--column plot=folder2` names the second folder below the one that was given."""
    stated = "".join(listing.columns.get(role, ()))
    return int(stated[-1]) if re.fullmatch("folder[1-9]", name_key(stated)) else None


def _folder_steps(
    photos: Sequence[Observation], listing: Listing
) -> list[tuple[list[str], list[Observation]]]:
    """The photos of each folder, with the names on the way to it that may be a plot's."""
    if not photos:
        return []
    folders = grouped(photos, lambda photo: os.path.abspath(photo.path.parent))
    try:
        top = Path(os.path.commonpath(list(folders)))
    except ValueError:  # on several drives
        top = Path()
    named = (Path(os.path.abspath(source)) for source in listing.sources if is_folder(source))
    top = max(filter(top.is_relative_to, named), key=lambda path: len(path.parts), default=top)
    below = [Path(folder).parts[len(top.parts) :] for folder in folders]
    insides = list(folders.values())
    if _level("plot", listing):
        return [(list(map(_plain, s)), inside) for s, inside in zip(below, insides, strict=True)]
    steps = list(map(_without_visits, below))
    # Unzipping wraps all the plots in one more folder, or two.
    while (
        len({"".join(s[:1]) for s in steps}) == 1
        and all(s[1:] and not rice_class(s[1]) for s in steps)
        and len({tuple(s) for s in steps}) > 1
    ):
        steps = [s[1:] for s in steps]
    _refuse_two_readings(steps, insides, top)
    own = _without_visits(top.parts)[-1:]
    plots = some(dict.fromkeys((s or own or [NO_PLOT])[0] for s in steps))
    listing.say(f"Took the plots in {top.name} from its folders: {plots}.")
    return [(s or own, inside) for s, inside in zip(steps, insides, strict=True)]


def _plain(name: str) -> str:
    return re.sub(r"(?i)\.zip$", "", path_text(name))


def _without_visits(names: Sequence[str]) -> list[str]:
    """`2026-04-03 visit 1/A` is plot A, and so is `A 2026-04-03` with no folder below it."""
    kept = [_plain(name) for name in names if not is_camera_folder(name)]
    plots = [name for name in kept if not is_visit(name)]
    rests = (name.replace(date_in_name(name), "").strip(" _-,.") for name in kept)
    if any(not rice_class(name) for name in plots):
        return plots
    return [rest for rest in rests if rest and not is_visit(rest)]


def _refuse_two_readings(
    steps: Sequence[Sequence[str]], photos: Sequence[Sequence[Observation]], top: Path
) -> None:
    """`x/A`, `x/B` and `y/A` may be two plots with parts, or two visits to the plots A and B.

    Two folders with photos of one day are no two visits.
    """
    pairs = {(s[0], plot_key(s[1])) for s in steps if s[1:] and not rice_class(s[1])}
    inner = {name for _, name in pairs}
    days = {(s[0], p.day) for s, own in zip(steps, photos, strict=True) for p in own if s and p.day}
    if 1 < len(inner) < len(pairs) and len({day for _, day in days}) == len(days):
        outer, plot = next(s[:2] for s in steps if s[1:])
        raise UsageError(
            f"In {top}, it is unclear whether {outer!r} or {plot!r} is the plot. Pass --column "
            "plot=folder1 for the first level of folders, or --column plot=folder2 for the second. "
            "If the first level holds sites, add --column site=folder1."
        )


def join_plot_table(photos: Sequence[Observation], path: Path, listing: Listing) -> None:
    """Add each plot's row in the table of `--plots` to its photos."""
    stated = [name_key(header) for header in listing.columns.get("plot", ())]
    table = read_table(path, [*USUAL["plot"], *stated])
    layout = read_layout(table, {**listing.columns, "path": []}, labels=False)
    rows = [Observation(path, columns=row.cells, origin=row.origin) for row in table.keyed_rows()]
    layout.roles.setdefault("plot", layout.named([*stated, *USUAL["plot"]])[0])
    read_plots(layout, range(len(rows)), rows, listing)
    read_positions(layout.cells, range(len(rows)), rows)
    key = table.keys[layout.roles["plot"]]
    placing = [layout.roles.get(role) for role in ("plot", "latitude", "longitude", "position")]
    headers = {k: h for k, h in zip(table.keys, table.headings, strict=True) if k and k != key}
    listing.headers = headers | listing.headers
    listing.own_headers |= {k: h for k, h in headers.items() if table.keys.index(k) not in placing}
    by_plot = grouped((r for r in rows if r.plot != NO_PLOT), lambda row: plot_key(row.plot))
    missing: dict[str, None] = {}
    for photo in photos:
        # Where plots are numbered anew at each site or in each block, those tell the rows apart.
        fitting = [row for row in by_plot.get(plot_key(photo.plot), ()) if _fits(row, photo)]
        if others := [
            r for r in fitting if {**r.columns, key: ""} != {**fitting[0].columns, key: ""}
        ]:
            raise RiceleafError(f"{others[0].origin}: plot {photo.plot!r} has another row above.")
        for row in fitting[:1]:
            own = {column: cell for column, cell in photo.columns.items() if cell}
            photo.columns = {**photo.columns, **{k: row.columns[k] for k in headers}, **own}
            photo.design, photo.position = (
                {**row.design, **photo.design},
                photo.position or row.position,
            )
        if not fitting:
            missing[photo.plot] = None
    if missing:
        listing.say(f"{path.name} has no row for {some(missing)}.")


def _fits(row: Observation, photo: Observation) -> bool:
    shared = {"site", "block"} & row.design.keys() & photo.design.keys()
    return all(plot_key(row.design[role]) == plot_key(photo.design[role]) for role in shared)
