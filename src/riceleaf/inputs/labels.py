"""The classes that a table's rows or a photo's boxes give it."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.paths import shared_steps
from riceleaf.core.progress import counted, some
from riceleaf.diseases.counting import meaning
from riceleaf.diseases.names import RICE, class_key, match_names, rice_problem
from riceleaf.inputs.columns import YES, Layout
from riceleaf.inputs.kinds import TRUTHS
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.observation import LabelSource, Observation, Part, part_named
from riceleaf.model.metadata import ModelInfo


def check_class_names(listing: Listing, info: ModelInfo) -> None:
    """Refuse to count an unknown word as a disease, unless a person said that it is a class."""
    sources = {photo.label: photo for photo in listing.photos if photo.label_source == "table"}
    names = {photo.label for photo in listing.photos} - {""}
    classes = match_names(names, info.crop == RICE, info.labels)
    meanings = {name: meaning(classes[name], info.labels) for name in sorted(names)}
    known = {"", *info.labels}
    strange = [n for n, m in meanings.items() if m and m[1] not in known and not rice_problem(n)]
    if "label" not in listing.columns and (doubtful := [n for n in strange if n in sources]):
        raise UsageError(
            f"{sources[doubtful[0]].origin}: the column of classes holds "
            f"{some(map(repr, doubtful))}, which riceleaf does not know. To count each as a "
            "disease, pass --column label=HEADER. To ignore the column, pass --column label=."
        )
    if strange:
        listing.say(f"Each of these was counted as a disease: {some(map(repr, strange))}.")
    if ignored := [name for name, meant in meanings.items() if not meant]:
        listing.say(f"These name no class, and were ignored: {some(map(repr, ignored))}.")


def classes_of_rows(layout: Layout) -> list[set[str]]:
    """For each row: no class, one or several."""
    table = layout.table
    if layout.classes:
        return [
            {table.headings[at] for at in layout.classes if str(row[at]).startswith("1")}
            for row in table.rows
        ]
    if "label" in layout.roles:
        table.refuse_garbled(at := layout.roles["label"])
        if len(layout.photos) > 1 and f"{table.keys[at]}2" in table.keys:
            raise RiceleafError(
                f"{table.title} has several photos and several classes in a row. Give each photo a "
                "row of its own."
            )
        question = f"{table.headings[at]}/"  # a form's "select many" has a column for each choice
        choices = {c: h for c, h in enumerate(table.headings) if h.startswith(question)}
        if layout.kind.is_form and choices:
            return [
                {name.removeprefix(question) for c, name in choices.items() if row[c] == "1"}
                for row in table.rows
            ]
    ticks = layout.cells("ticked") if "ticked" in layout.roles else [YES[0]] * len(table.rows)
    rows = zip(layout.cells("label"), layout.cells("label_source"), ticks, strict=True)
    return [
        _classes(cell)
        if class_key(by) not in ("model", "guess") and tick.casefold() in YES
        else set()
        for cell, by, tick in rows
    ]


def label_source(layout: Layout) -> LabelSource:
    checked = "ticked" in layout.roles or layout.roles.get("label") in layout.named(TRUTHS)
    return "confirmed" if checked else "table"


def labelling_hint(layout: Layout) -> str:
    """How to add labels to a table that has none."""
    headers = ", ".join(layout.table.headings)
    has = f"Name the column of true classes: --column label=HEADER. It has {headers}."
    if "guess" in layout.roles:
        return f"Its column {layout.header('guess')!r} holds a model's guesses. {has}"
    return has


def only_class(classes: Collection[str]) -> str:
    """A photo's label: its class if it shows exactly one, and otherwise none."""
    return min(classes) if len(classes) == 1 else ""


def name_several(photos: Iterable[tuple[Path, Collection[str]]], listing: Listing) -> None:
    """Name the photos that get no label because they were given several classes."""
    several = [f"{path} ({', '.join(sorted(names))})" for path, names in photos if len(names) > 1]
    if several:
        listing.say(
            f"No label is taken for {counted(len(several), 'photo')} with several classes: "
            f"{some(several)}."
        )


def from_boxes(
    classes: Mapping[Path, Collection[str]], top: Path, part: Part | None, listing: Listing
) -> list[Observation]:
    """A photo with no box is unlabelled, not healthy. A folder below `top` may name its part."""
    name_several(classes.items(), listing)
    listing.hint = "A photo gets a label when all its boxes are of one class."
    photos = []
    for path, names in classes.items():
        below = path.parent.parts[shared_steps(path.parts, top.parts) :]
        given = next(filter(None, map(part_named, below)), part)
        photos.append(Observation(path, only_class(names), given, label_source="boxes"))
    return photos


def _classes(cell: str) -> set[str]:
    """Label Studio writes JSON for several choices, and for boxes or outlines."""
    if cell.startswith(("{", "[{")):
        with suppress(ValueError, AttributeError, TypeError):
            regions = json.loads(cell if cell.startswith("[") else f"[{cell}]")
            lists = [v for r in regions for k, v in r.items() if k.endswith(("choices", "labels"))]
            return {str(name) for names in lists for name in names}
    return {cell} - {""}
