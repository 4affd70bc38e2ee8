"""Photos' paths in tables. They start from the table's folder, never from the current one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from riceleaf.core.files import path_text


def relative_path(photo: Path, folder: Path) -> str:
    """A photo's path for a table, so that both can be moved or passed on together."""
    real = os.path.realpath
    # `..` climbs out of a link's target, so the way through the names as given may lead astray.
    for target, start in ((photo, folder), (real(photo.parent) / Path(photo.name), real(folder))):
        with suppress(ValueError):  # on another drive
            path = Path(os.path.relpath(target, start))
            if real(folder / path) == real(photo):
                return path_text(path.as_posix())
    return path_text(photo.absolute())


def shared_steps(*paths: Iterable[str]) -> int:
    """How many names some sequences of folder names have in common at their start."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))))
