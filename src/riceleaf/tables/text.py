"""Text files as editors and spreadsheets save them."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from riceleaf.core.errors import RiceleafError

MAX_TEXT_BYTES = 200_000_000


def read_text(path: Path) -> str:
    """A file's text: as its byte-order mark says, else as UTF-8, else as Windows-1252.

    Args:
        path: The file.
    """
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise RiceleafError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    if not (content := path.read_bytes()):
        return ""
    # In a fixed order, as guessing by statistics takes a few Chinese words in UTF-8 for Latin ones.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if not str(decoded.original_encoding).startswith(("utf", "windows-1252")):
        raise RiceleafError(f"The encoding of {path} is unclear. Save it as UTF-8.")
    return decoded.unicode_markup or ""
