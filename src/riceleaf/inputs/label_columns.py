"""Which column of a table holds the true class. A model's guess never counts as one."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from riceleaf.core.errors import RiceleafError
from riceleaf.core.progress import note
from riceleaf.dataset.samples import LabelSource
from riceleaf.diseases.names import class_key, means_no_label, rice_class
from riceleaf.tables.reading import Table

_TRUTHS = (
    *("confirmed", "confirmedlabel", "confirmedclass", "truelabel", "trueclass", "true", "truth"),
    *("groundtruth", "actual", "actuallabel", "actualclass", "correctlabel", "correctclass"),
)
_LABELS = ("label", "labels", "class", "classname", "disease", "diagnosis", "category", "choice")
_GUESSES = ("predicted", "prediction", "suggestion", "guess")
LABEL_HEADERS = (*_TRUTHS, *_LABELS)
_YES, _NO = ("1", "true", "yes", "y", "x"), ("", "0", "false", "no", "n")
_ZERO_OR_ONE = re.compile(r"([01]([.,]0+)?)?")


@dataclass(frozen=True)
class Labels:
    classes: list[set[str]]  # for each row: none, one or several
    guesses: list[str]
    source: LabelSource = "table"
    hint: str = ""  # how to add labels, should there be none


def read_labels(table: Table, path_key: str) -> Labels:
    """Each row's true classes, and the model's guess if the table holds one.

    Args:
        table: A table of photos.
        path_key: The column that names the photos.
    """
    headers, guess = table.headers, _guess_column(table)
    guesses = table.values(guess) if guess else [""] * len(table.rows)
    ticks = [key for key in _TRUTHS if key in headers and _is_tick_box(table, key)]
    truths = [key for key in _TRUTHS if key in headers and key not in ticks]
    # A guess counts where a person ticked it as confirmed.
    labels = [k for k in _LABELS if k in headers and (k != guess or "confirmed" in ticks)]
    key = _only(table, truths) or _only(table, labels)
    if key is None:
        name = "confirmed" if guess else "label"
        hint = f"Name the column of true classes `{name}`. It has {', '.join(headers.values())}."
        if guess:
            hint = f"Its column {headers[guess]!r} holds a model's guesses. {hint}"
        return Labels(_one_hot(table, path_key), guesses, hint=hint)
    if key != "label" and "label" in headers and not is_page_export(table):
        note(f"The labels in {table.path} are taken from its column {headers[key]!r}.")
    classes: list[set[str]] = []
    for at, row in enumerate(table.rows):
        by_model = class_key(row.cells.get("labelsource", "")) in ("model", "guess")
        unticked = "confirmed" in ticks and row.cells["confirmed"].casefold() not in _YES
        if by_model:
            guesses[at] = row.cells[key]
        classes.append(set() if by_model or unticked else _classes(row.cells[key]))
    checked = key in truths or "confirmed" in ticks
    return Labels(classes, guesses, "confirmed" if checked else "table")


def is_page_export(table: Table) -> bool:
    """Whether a table is the history that the page exports.

    Args:
        table: The table.
    """
    return {"check", "verdict", "confirmed"} <= set(table.headers)


def _guess_column(table: Table) -> str | None:
    """`diagnose` and the page write their answer under `label`. Their other columns show it."""
    keys = set(table.headers)
    if named := [key for key in _GUESSES if key in keys]:
        return named[0]
    scored = "model" in keys or any(header.startswith("p_") for header in table.headers.values())
    answered = keys & {"verdict", "candidates"} or ("confidence" in keys and scored)
    return "label" if answered and "label" in keys else None


def _only(table: Table, keys: list[str]) -> str | None:
    """The one column among `keys` that holds the labels."""
    filled = [key for key in keys if any(table.values(key))]
    if not filled:
        return None
    first, *others = filled
    own = [_class_of(value) for value in table.values(first)]
    for other in others:
        theirs = [_class_of(value) for value in table.values(other)]
        # Beside `label`, a column with other values is something else, such as the kind of cause.
        comparable = first != "label" or (set(own) & set(theirs)) - {""}
        if comparable and any(a and b and a != b for a, b in zip(own, theirs, strict=True)):
            raise RiceleafError(
                f"{table.path} has the columns {table.headers[first]!r} and "
                f"{table.headers[other]!r}, which differ. Keep the true classes under `label` or "
                "`confirmed`, and give the other column a name such as `old_label`."
            )
    return first


def _class_of(value: str) -> str:
    return "" if means_no_label(value) else rice_class(value) or class_key(value)


def _is_tick_box(table: Table, key: str) -> bool:
    values = {value.casefold() for value in table.values(key)}
    return not is_page_export(table) and values != {""} and values <= {*_YES, *_NO}


def _classes(cell: str) -> set[str]:
    """Label Studio writes JSON for several choices, and for boxes or outlines."""
    if cell.startswith(("{", "[{")):
        with suppress(ValueError, AttributeError, TypeError):
            regions = json.loads(cell if cell.startswith("[") else f"[{cell}]")
            lists = [v for r in regions for k, v in r.items() if k.endswith(("choices", "labels"))]
            return {str(name) for names in lists for name in names}
    return {cell} - {""}


def _one_hot(table: Table, path_key: str) -> list[set[str]]:
    """Roboflow's `_classes.csv` has a column of 0 and 1 for each class.

    Under another name it must have no other columns, as 0 and 1 can mean anything.
    """
    filled = [key for key in table.headers if key != path_key and any(table.values(key))]
    keys = [key for key in filled if all(map(_ZERO_OR_ONE.fullmatch, set(table.values(key))))]
    if "classes" not in table.path.stem.casefold() and (keys != filled or len(keys) < 2):
        keys = []
    return [
        {table.headers[key] for key in keys if row.cells[key].startswith("1")} for row in table.rows
    ]
