"""How to add an optional part to this very install."""

import json
from importlib.metadata import distribution

# onnx2tf pins its own dependencies, to versions that clash with those of the other extras.
_FIRST = {"litert": "Give it a virtual environment of its own, with Python 3.12 or 3.13. "}


def install_hint(extra: str) -> str:
    """The command that adds an extra, from the place that riceleaf was installed from.

    By name alone, pip might fetch a stranger's package.
    """
    first = _FIRST.get(extra, "")
    origin = json.loads(distribution("riceleaf").read_text("direct_url.json") or "{}")
    if repository := origin.get("vcs_info"):
        url = f"{repository['vcs']}+{origin['url']}@{repository['commit_id']}"
        url = url.replace("file:///", "file://localhost/")  # older pips want a host after a name
    elif "archive_info" in origin:
        url = origin["url"]
    else:
        return f'{first}In the riceleaf source folder, run: pip install ".[{extra}]"'
    return f'{first}Run: pip install "riceleaf[{extra}] @ {url}"'
