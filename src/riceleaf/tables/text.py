"""Text files as editors and spreadsheets save them."""

from pathlib import Path
from typing import NamedTuple

from riceleaf.core.errors import RiceleafError
from riceleaf.core.tree import open_file, stamp

MAX_TEXT_BYTES = 200_000_000


class Text(NamedTuple):
    content: str
    is_unicode: bool  # if not, it was taken for Windows-1252, and other scripts are garbled


def decode_text(path: Path) -> Text:
    """A file's text: as its byte-order mark says, else as UTF-8, else as Windows-1252."""
    from bs4.dammit import UnicodeDammit  # slow to import, and a folder of photos needs none

    if not (size := stamp(path).size):
        return Text("", True)
    if size > MAX_TEXT_BYTES:
        raise RiceleafError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    with open_file(path) as stream:
        # In a fixed order, as guessing by statistics gets most short tables wrong.
        text = UnicodeDammit(stream.read(), user_encodings=["utf-8", "windows-1252", "latin-1"])
    return Text(text.unicode_markup or "", (text.original_encoding or "utf").startswith("utf"))


def read_text(path: Path) -> str:
    return decode_text(path).content
