"""The secret in the page's address, which keeps out the other accounts on this computer."""

import html
import os
import re
import secrets
import webbrowser
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from riceleaf.web.refusals import refusal

DOORWAY = "open-the-page.html"
_REFUSED = (
    "This address is not valid. Open the whole address that riceleaf printed when it last started."
)


class RequireSecret:
    """Serves the application under `/SECRET/`. A cookie would also go to every other local port."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        offered = scope["path"].removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(offered.encode(errors="replace"), self._secret.encode()):
            return await refusal(scope, 403, _REFUSED)(scope, receive, send)
        return await self._app({**scope, "root_path": f"/{self._secret}"}, receive, send)


def write_doorway(url: str, doorway: Path) -> None:
    """A private file that leads to the page."""
    doorway.unlink(missing_ok=True)
    address = html.escape(url)
    with open(
        doorway, "x", encoding="utf-8", opener=lambda p, flags: os.open(p, flags, 0o600)
    ) as file:
        file.write(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">'
            f'<title>riceleaf</title><a href="{address}">Open riceleaf</a>\n'
        )


def address_in(doorway: Path) -> str | None:
    """Where a doorway leads, if that is on this computer."""
    text = doorway.read_text("utf-8", "replace") if doorway.is_file() else ""
    found = re.search(r'href="(http://127\.0\.0\.1:\d+/[\w/-]+)"', text)
    return found[1] if found else None


def open_in_browser(url: str, doorway: Path) -> None:
    """Open it through a private file, since other accounts can read a browser's command line."""
    write_doorway(url, doorway)
    # Windows does not read the escapes in a file's address as UTF-8, so it gets the plain path.
    webbrowser.open(str(doorway.resolve()) if os.name == "nt" else doorway.resolve().as_uri())
