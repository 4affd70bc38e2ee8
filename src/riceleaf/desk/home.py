"""The page of desks, for a start with no folder: the recent ones, and a new one."""

import json
import os
import re
import threading
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

import platformdirs
from fastapi import FastAPI
from pydantic import BaseModel, Field

from riceleaf.core.errors import UsageError
from riceleaf.core.files import path_text, write_json
from riceleaf.desk.api import create_app
from riceleaf.desk.database import DATABASE
from riceleaf.desk.desk import Desk, locked
from riceleaf.desk.secret import DOORWAY, address_in, write_doorway
from riceleaf.desk.serving import new_app, serve_page

HOME_VARIABLE = "RICELEAF_DESKS"  # the folder for new desks, and for the list of recent ones
_RECENT = 10
_NO_NAME = re.compile(r'[\x00-\x1f\\/:*?"<>|]|^\.|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


class KnownDesk(BaseModel):
    name: str
    folder: str
    changed: str


class Known(BaseModel):
    desks: list[KnownDesk]
    home: str  # where a new one goes


class Wanted(BaseModel):
    name: str = Field(min_length=1, max_length=1000)  # of a new desk, or the whole path of a folder


def remember(folder: Path) -> None:
    with suppress(OSError, UnicodeError):  # the desk works without the list
        folders = dict.fromkeys([folder, *_recent()])
        _recent_file().parent.mkdir(parents=True, exist_ok=True)
        write_json(_recent_file(), list(map(str, folders))[:_RECENT])


def create_home(held: ExitStack) -> FastAPI:
    """Each desk stays open in `held`, under an address of its own, so that tabs never mix them.

    The caller sets `state.url` to this application's address.
    """
    app, lock, opened = new_app(), threading.Lock(), dict[Path, str]()

    @app.get("/desks")
    def desks() -> Known:
        made_here = sorted(file.parent for file in _home().glob(f"*/{DATABASE}"))
        found = [f for f in dict.fromkeys([*_recent(), *made_here]) if (f / DATABASE).is_file()]
        return Known(desks=list(map(_described, found)), home=path_text(_home()))

    @app.post("/desks")
    def open_one(wanted: Wanted) -> str:
        """Returns the desk's address."""
        folder = _folder_of(wanted.name.strip().strip('"'))
        with lock:
            if folder not in opened:
                try:
                    held.enter_context(locked(folder))
                except UsageError:
                    if elsewhere := address_in(folder / DOORWAY):  # an earlier start has it open
                        return elsewhere
                    raise
                desk, step = held.enter_context(Desk(folder)), f"desk-{len(opened) + 1}"
                app.mount(f"/{step}", create_app(desk, has_others=True))
                opened[folder] = f"{app.state.url}{step}/"
                held.callback((folder / DOORWAY).unlink, missing_ok=True)
                write_doorway(opened[folder], folder / DOORWAY)
            remember(folder)
        return opened[folder]

    serve_page(app, "home.html")
    return app


def _folder_of(name: str) -> Path:
    if Path(name).is_absolute() and "\0" not in name:
        return Path(name).resolve()
    if not name or _NO_NAME.search(name):
        raise UsageError(
            'A name cannot start or end with a dot, or hold any of \\ / : * ? " < > |.'
        )
    return _home() / name


def _described(folder: Path) -> KnownDesk:
    changed = datetime.fromtimestamp(max(f.stat().st_mtime for f in folder.glob(f"{DATABASE}*")))
    name, path = path_text(folder.name), path_text(folder)
    return KnownDesk(name=name, folder=path, changed=f"{changed:%Y-%m-%d}")


def _home() -> Path:
    named = os.environ.get(HOME_VARIABLE)
    return Path(named or Path(platformdirs.user_documents_dir(), "riceleaf")).resolve()


def _recent_file() -> Path:
    folder = os.environ.get(HOME_VARIABLE) or platformdirs.user_state_dir("riceleaf", False)
    return Path(folder, "recent-desks.json")


def _recent() -> list[Path]:
    with suppress(OSError, ValueError, TypeError):
        return list(map(Path, json.loads(_recent_file().read_bytes())))
    return []
