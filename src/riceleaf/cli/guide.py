import shutil
import textwrap
from collections.abc import Iterable
from itertools import combinations
from typing import Annotated

from typer import Argument

import riceleaf
from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.diseases.guide import Entry, Guide, entry_key


def guide(
    disease: Annotated[str | None, Argument(help="Leave it out to list them all.")] = None,
) -> None:
    """Show a disease's signs, its look-alikes and what to do.

    Example: riceleaf guide blast
    """
    whole = riceleaf.guide()
    body = _contents(whole) if disease is None else _in_full(riceleaf.guide(disease))
    print(body + _section("Take a sample to a plant clinic when", whole.clinic))
    print(_wrap(whole.notice))


def advice(diagnosis: Diagnosis) -> str:
    """The guide's short form: what to do if diagnosed, and else how to tell candidates apart."""
    whole = riceleaf.guide()
    entries = {key: whole.entries[key] for c in diagnosis.candidates if (key := entry_key(c))}
    if not entries:
        return ""
    text = ""
    for entry in entries.values():
        text += _section(f"Signs: {entry.name}", entry.signs[:2])
        if len(diagnosis.candidates) == 1:
            text += _section("Look-alikes", _look_alikes(entry))
        if diagnosis.label:
            text += _section("What to do", entry.actions)
    pairs = (entries[one].look_alikes.get(other) for one, other in combinations(entries, 2))
    text += _section("To tell them apart", [pair.check for pair in pairs if pair])
    return f"{text}\nMore: riceleaf guide {next(iter(entries))}\n{_wrap(whole.notice)}\n"


def _contents(whole: Guide) -> str:
    return (
        "For one entry in full: riceleaf guide NAME\n"
        + _section("Entries", [f"{key}: {entry.signs[0]}" for key, entry in whole.entries.items()])
        + _section("The bundled model does not know", whole.unknown.values())
    )


def _in_full(entry: Entry) -> str:
    return (
        f"{entry.name.capitalize()}\n{_wrap(entry.cause)}\n"
        + _section("Signs", entry.signs)
        + _section("Favoured by", [entry.favoured_by])
        + _section("Look-alikes", _look_alikes(entry))
        + _section("What to do", entry.actions)
        + _section("Sources", entry.sources)
    )


def _look_alikes(entry: Entry) -> list[str]:
    return [
        f"{other.name.capitalize()}. {other.check or 'This guide has no field check for it.'}"
        for other in entry.look_alikes.values()
    ]


def _section(title: str, points: Iterable[str]) -> str:
    lines = "".join(_wrap(point, "  - ") + "\n" for point in points if point)
    return lines and f"\n{title}\n{lines}"


def _wrap(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text,
        min(shutil.get_terminal_size().columns, 100),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,  # addresses stay whole, to be clicked
        break_on_hyphens=False,
    )
