"""Dates as people write them. One that can be read in two ways is never guessed."""

import functools
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Literal, get_args

from riceleaf.core.errors import UsageError

DateOrder = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_NUMBERS = re.compile(r"(\d{1,4})\s*([-/._: ])\s*(\d{1,2})\s*\2\s*(\d{1,4})\.?(?:[T\s,]+(.*))?")
_COMPACT = re.compile(r"(\d{4})()(\d\d)(\d\d)(?:[T\s]+(.*))?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_IN_NAME = re.compile(
    r"(?<!\d)(\d{4}[-._ ]?\d\d[-._ ]?\d\d|\d{4}[-._ ]\d\d?[-._ ]\d\d?|\d\d?[-._ ]\d\d?[-._ ]\d{4}"
    rf"|(\d{{4}}|\d\d?)[-._ ]?{_MONTH}[-._, ]*(\d{{4}}|\d\d?)"
    rf"|{_MONTH}[-._ ]?\d\d?[-._, ]+(\d{{4}}|\d\d))(?!\d)",
    re.IGNORECASE,
)
_FIRST_YEAR = 1990


def read_dates(cells: Mapping[str, str], order: DateOrder | None) -> dict[str, datetime]:
    """Read the dates of one column. Those that cannot be read are missing from the result.

    `25/03/2026` shows that the day comes first, and so settles `04/03/2026` in the same column.

    `cells` holds each distinct text, and where it first stands.
    """
    readings = {text: found for text in cells if (found := possible_dates(text))}
    fitting = [o for o in ORDERS if all(o in found for found in readings.values())]
    dates, unclear = {}, []
    for text, found in readings.items():
        allowed = {found[o] for o in ([order] if order else fitting or ORDERS) if o in found}
        if len(allowed) > 1:
            unclear.append((text, sorted(allowed)))
        elif allowed:
            dates[text] = allowed.pop()
    if unclear:
        text, allowed_dates = unclear[0]
        could_be = " or ".join(f"{day.day} {day:%B %Y}" for day in allowed_dates)
        raise UsageError(
            f"{cells[text]}: the date {text!r} could be {could_be}. Pass --date-order dmy, mdy or "
            "ymd, or write the dates as YYYY-MM-DD."
        )
    return dates


@functools.lru_cache(1024)
def date_in_name(name: str) -> str:
    """The date in a folder's name. It needs a whole year or a month's name, unlike `10-2-12`."""
    return next((found[0] for found in _IN_NAME.finditer(name) if possible_dates(found[0])), "")


def possible_dates(text: str) -> dict[DateOrder, datetime]:
    """What a text means under each order that makes sense of it."""
    found: dict[DateOrder, datetime] = {}
    for order in ORDERS:
        with suppress(ValueError, OverflowError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a zone's abbreviation; the time is local anyway
            moment = _read(text, order)
            moment.utcoffset()  # raises if it is a day or more
            if _FIRST_YEAR <= moment.year <= date.today().year + 1:
                found[order] = moment
    return found


def _read(text: str, order: DateOrder) -> datetime:
    from dateutil.parser import parse  # slow to import, and most jobs read no date

    if text[4:5] == "-":
        with suppress(ValueError):
            return datetime.fromisoformat(text)  # a hundred times quicker
    if numbers := _NUMBERS.fullmatch(text) or _COMPACT.fullmatch(text):
        first, _, second, third, clock = numbers.groups()
        parts = dict(zip("ymd" if len(first) == 4 else order, (first, second, third), strict=True))
        year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
        day = datetime(year, int(parts["m"]), int(parts["d"]))
        if not clock:
            return day
        if (moment := parse(clock, default=day)).date() == day.date():
            return moment
    elif re.search("[A-Za-z]{3}", text):  # the month is named
        # dateutil takes what is missing from the default, so two defaults show a missing part.
        defaults = datetime(2000, 1, 1), datetime(2004, 3, 3)
        one, other = (parse(text.replace("_", " "), default=day) for day in defaults)
        if one == other:
            return one
    raise ValueError(text)
