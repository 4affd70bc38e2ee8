"""How to add an optional part to this very install."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

from riceleaf.core.errors import RiceleafError

# onnx2tf pins its own dependencies, to versions that clash with those of the other extras.
_FIRST = {"litert": "Give it a virtual environment of its own, with Python 3.12 or 3.13. "}
# pip cannot reach the environments of these tools. Each leaves a file of its own there.
_TOOLS = {"uv-receipt.toml": "uv tool install", "pipx_metadata.json": "pipx install --force"}


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around a late import, for a caller that can go on without it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise RiceleafError(f"This needs the [{extra}] extra. {install_hint(extra)}") from error


def install_hint(extra: str) -> str:
    """The command that adds an extra, from the place that riceleaf was installed from.

    By name alone, pip might fetch a stranger's package.
    """
    first = _FIRST.get(extra, "")
    tools = (tool for file, tool in _TOOLS.items() if Path(sys.prefix, file).exists())
    install = next(tools, "pip install")
    origin = json.loads(distribution("riceleaf").read_text("direct_url.json") or "{}")
    if repository := origin.get("vcs_info"):
        url = f"{repository['vcs']}+{origin['url']}@{repository['commit_id']}"
        url = url.replace("file:///", "file://localhost/")  # older pips want a host after a name
    elif "archive_info" in origin:
        url = origin["url"]
    else:
        return f'{first}In the riceleaf source folder, run: {install} ".[{extra}]"'
    return f'{first}Run: {install} "riceleaf[{extra}] @ {url}"'
