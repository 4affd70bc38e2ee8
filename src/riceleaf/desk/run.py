"""`desk`: all of riceleaf on one local page."""

import secrets
import tempfile
from contextlib import ExitStack
from pathlib import Path

from fastapi import FastAPI

from riceleaf.core.files import StrPath
from riceleaf.desk.api import create_app
from riceleaf.desk.desk import Desk, locked
from riceleaf.desk.home import create_home, remember
from riceleaf.desk.secret import DOORWAY, RequireSecret, open_in_browser, write_doorway
from riceleaf.web.server import run_app


def open_desk(folder: StrPath | None = None, *, port: int = 0, browser: bool = False) -> None:
    """Serve the desk until interrupted. Prints its address first.

    Args:
        folder: A season's work. It is made if it is new. Default: choose one on the page.
        port: The page's port on this computer. 0 takes any free one.
        browser: Open the page in the default browser.
    """
    with ExitStack() as held:
        if folder is None:
            private = held.enter_context(tempfile.TemporaryDirectory(prefix="riceleaf-"))
            _serve(create_home(held), Path(private), port, browser)
        else:
            held.enter_context(locked(Path(folder)))
            desk = held.enter_context(Desk(Path(folder)))
            remember(desk.folder)
            serve_desk(desk, port, browser)


def serve_desk(desk: Desk, port: int, browser: bool) -> None:
    _serve(create_app(desk), desk.folder, port, browser)


def _serve(app: FastAPI, folder: Path, port: int, browser: bool) -> None:
    """On loopback, behind a new secret. A file in `folder` leads to the page while it runs."""
    secret, doorway = secrets.token_urlsafe(24), folder / DOORWAY

    def on_ready(url: str) -> None:
        app.state.url = url
        (open_in_browser if browser else write_doorway)(url, doorway)

    app.add_middleware(RequireSecret, secret=secret)
    try:
        run_app(app, "127.0.0.1", port, on_ready, path=f"{secret}/")
    finally:
        doorway.unlink(missing_ok=True)
