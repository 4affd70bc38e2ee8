"""Progress and notes, on standard error so that standard output holds results alone."""

import re
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from operator import length_hint
from typing import TypeVar

from rich import progress
from rich.console import Console

T = TypeVar("T")

# Control characters, direction overrides and the stand-ins for undecodable file-name bytes.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_SECONDS_A_LINE = 30
_stderr = Console(stderr=True, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """Spell out the characters with which a file name could steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(text: str) -> None:
    _stderr.print(printable(text), soft_wrap=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items under a progress bar with the time left. A log gets a line now and then."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=_stderr,
        transient=True,
        redirect_stdout=False,
        disable=not _stderr.is_terminal,
    ) as bar:
        task = bar.add_task(printable(description), total=total or length_hint(items) or None)
        [state], last_line = bar.tasks, time.monotonic()
        for item in items:
            yield item
            bar.advance(task)
            if bar.disable and time.monotonic() - last_line > _SECONDS_A_LINE:
                left, last_line = timedelta(seconds=state.time_remaining or 0), time.monotonic()
                note(f"{description}: {state.percentage:.0f}%, {left} left")
