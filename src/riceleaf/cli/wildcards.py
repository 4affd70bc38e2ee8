"""Windows shells leave `*.jpg`, `~` and variables for the program to expand."""

import glob
import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from typer import Typer
from typer.main import get_command


def expand_for_windows(app: Typer, words: Sequence[str]) -> list[str]:
    """Expand a command line. An option's value is never a pattern: `--allow-origin "*"` stays."""
    group: Any = get_command(app)
    command = group.commands.get(words[0], group) if words else group
    options = [param for param in command.params if param.param_type_name == "option"]
    takes_value = {name for option in options if not option.is_flag for name in option.opts}
    expanded = []
    for before, given in pairwise(["", *words]):
        word = os.path.expandvars(os.path.expanduser(given))  # noqa: PTH111
        pattern = word.replace("[", "[[]")  # on Windows, brackets are only part of a name
        files = [] if before in takes_value else glob.glob(pattern, recursive=True)  # noqa: PTH207
        expanded += sorted(files) or [word]
    return expanded
