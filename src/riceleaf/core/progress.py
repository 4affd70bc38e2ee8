"""Progress and notes, on standard error so that standard output holds results alone."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from operator import length_hint
from typing import TypeVar

from riceleaf.core.threads import RANK

T = TypeVar("T")

# Control characters, direction overrides and the stand-ins for undecodable file-name bytes.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_SECONDS_A_LINE = 30
_NAMED = 5
_quiet = ContextVar("quiet", default=False)
# If set, it hears each step's description, count and total, and no bar is shown.
LISTENER = ContextVar[Callable[[str, int, int], object] | None]("listener", default=None)


def printable(text: str) -> str:
    """Spell out the characters with which a file name could steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(text: str) -> None:
    """Tell the user something on standard error, from the first rank only."""
    if RANK == 0:
        print(printable(text), file=sys.stderr, flush=True)


def some(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    listed = [str(name) for name in names]
    more = len(listed) - _NAMED
    return ", ".join(listed[:_NAMED]) + (f" and {more} more" if more > 0 else "")


def counted(number: int, noun: str) -> str:
    """Such as `1 photo` or `1,200 photos`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


@contextmanager
def quiet() -> Iterator[None]:
    """Show no progress inside the block: it is one step of a job that shows its own."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items under a progress bar with the time left. A log gets a line now and then."""
    total = total or length_hint(items)
    if total < 2 or RANK > 0 or _quiet.get():
        return iter(items)
    if listener := LISTENER.get():
        return _told(items, description, total, listener)
    return (_with_bar if sys.stderr.isatty() else _with_lines)(items, description, total)


def _told(
    items: Iterable[T], description: str, total: int, listener: Callable[[str, int, int], object]
) -> Iterator[T]:
    listener(description, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        listener(description, done, total)


def _with_bar(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    from rich import console, progress  # slow to import, and one photo needs no bar

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console.Console(stderr=True, soft_wrap=True, markup=False, highlight=False),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results then scroll above the bar
    ) as bar:
        yield from bar.track(items, total, description=printable(description))


def _with_lines(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    start = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - last_line > _SECONDS_A_LINE:
            left, last_line = timedelta(seconds=round((now - start) * (total / done - 1))), now
            note(f"{description}: {done / total:.0%}, {left} left")
