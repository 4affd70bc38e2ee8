"""Uses the extracted ZIP as its user does, on Windows or under Wine: check_zip.py FOLDER

It starts the launcher, drops photos on a new desk and cancels a job. It kills the desk during the
next one, which must resume. Then it adapts the model, and makes the phone app with that.
It needs only the standard library.
"""

import ctypes
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes.wintypes import HANDLE
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode

LEAF = Path(__file__).resolve().parents[1] / "examples" / "drawn-leaf.jpg"
DESK, PLOT = "আমন 2027", "উত্তর মাঠ"
PATIENCE_SECONDS = 600


def require(holds: object, fault: object) -> None:
    if not holds:
        sys.exit(f"Failed: {fault}")


def wait_for(get: Callable[[], Any], fault: str) -> Any:
    end = time.monotonic() + PATIENCE_SECONDS
    while not (found := get()):
        require(time.monotonic() < end, fault)
        time.sleep(0.5)
    return found


def call(url: str, body: object = None, method: str | None = None, **query: object) -> Any:
    """The answer, decoded if it is JSON."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{url}?{urlencode(query)}", data, headers, method=method)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer) if "json" in answer.headers["Content-Type"] else answer.read()
    except HTTPError as refusal:
        sys.exit(f"Failed: {url}: {refusal.read().decode()}")


@contextmanager
def started(top: Path, home: Path) -> Iterator[str]:
    """Yields the address that the launcher sends the browser to, and then kills the desk."""
    browser, opened = home / "browser.cmd", home / "opened.html"
    browser.write_text('@copy /y %1 "%~dp0opened.html" >nul\n')
    opened.write_text("")
    environment = os.environ | {
        "PATH": str(Path(os.environ["SYSTEMROOT"], "System32")),  # no Python and no Node.js
        "PYTHONHOME": str(home),  # as if another Python had left its settings
        "BROWSER": str(browser),
        "RICELEAF_CACHE": str(home / "cache"),
        "RICELEAF_DESKS": str(home / "desks"),
        "TMP": str(home),
        "TEMP": str(home),
    }
    windows = ctypes.WinDLL("kernel32")
    windows.CreateJobObjectW.restype = HANDLE
    job = HANDLE(windows.CreateJobObjectW(None, None))  # holds all that the launcher starts
    command = [top / "Start riceleaf.cmd"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as launcher:
        windows.AssignProcessToJobObject(job, HANDLE(launcher._handle))
        try:
            wait_for(lambda: launcher.poll() is not None or opened.stat().st_size, "No browser.")
            require(launcher.poll() is None, "The launcher ended.")
            yield re.findall('href="(.*?)"', opened.read_text("utf-8"))[0]
        finally:
            windows.TerminateJobObject(job, 1)


def drop_photos(desk: str) -> None:
    """A folder, a ZIP, and the desk's own drawn trial with its field book."""
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        packed.writestr("south/at 10:30?.jpg", LEAF.read_bytes() + b"another file")
    drop = call(desk + "drops", b"")
    files = {f"{PLOT}/পাতা 1.jpg": LEAF.read_bytes(), "ছবি.zip": archive.getvalue()}
    for name, content in files.items():
        call(desk + "drops/file", content, "PUT", drop=drop, name=name)
    call(desk + "drops/end", b"", drop=drop)
    wait_for(lambda: answered(desk) == 2, "The photos got no answers.")
    tiles = call(desk + "observations")["tiles"]
    require([tile["suggestion"] for tile in tiles] == ["brown_spot"] * 2, tiles)
    picture = call(f"{desk}photos/{tiles[0]['id']}", outline=True)
    require(picture.startswith(b"\xff\xd8"), "A photo has no picture.")
    call(desk + "drops/sample", b"")
    wait_for(lambda: answered(desk) > 2, "The drawn trial got no answers.")


def answered(desk: str) -> int:
    """How many photos the desk holds, once it has read and answered them all."""
    overview = call(desk + "overview")
    require(not overview["failure"] and not overview["sources"].get("stopped"), overview)
    is_busy = overview["totals"]["waiting"] or overview["sources"].get("waiting")
    return 0 if is_busy else overview["totals"]["photos"]


def label_photos(desk: str) -> None:
    """With the model's own suggestions."""
    tiles = call(desk + "observations")["tiles"]
    call(desk + "labels", {"labels": {t["id"]: t["suggestion"] for t in tiles if t["suggestion"]}})


def job(desk: str, kind: str) -> dict[str, Any]:
    return call(desk + "overview")["jobs"][kind]


def begin(desk: str, kind: str) -> None:
    """Returns once the job is at work."""
    call(f"{desk}jobs/{kind}", {})
    wait_for(lambda: job(desk, kind)["step"] or has_ended(desk, kind), f"{kind} does not start.")


def has_ended(desk: str, kind: str) -> bool:
    return job(desk, kind)["state"] not in ("waiting", "running")


def result_of(desk: str, kind: str, name: str) -> bytes:
    wait_for(lambda: has_ended(desk, kind), f"{kind} hangs.")
    require(job(desk, kind)["state"] == "done", job(desk, kind))
    return call(f"{desk}results/{kind}/{name}")


def first_sitting(address: str) -> int:
    """Leaves a survey running, and returns the number of photos."""
    desk = call(address + "desks", {"name": DESK})
    require(b"main.js" in call(desk), "The page is missing.")
    drop_photos(desk)
    label_photos(desk)
    begin(desk, "survey")
    call(desk + "jobs/survey/cancel", {})
    require(job(desk, "survey")["state"] == "cancelled", job(desk, "survey"))
    photos = answered(desk)
    begin(desk, "survey")
    return photos


def second_sitting(address: str, photos: int) -> None:
    require([one["name"] for one in call(address + "desks")["desks"]] == [DESK], "No desk.")
    desk = call(address + "desks", {"name": DESK})
    require(not has_ended(desk, "survey"), "The survey had ended, so it cannot resume.")
    require(PLOT.encode() in result_of(desk, "survey", "plots.csv"), "The survey lacks a plot.")
    require(answered(desk) == photos and call(desk + "overview")["labels"], "Work is lost.")
    begin(desk, "adapt")
    require(result_of(desk, "adapt", "model.onnx"), "No model.")
    call(desk + "model", {"of_job": "adapt"})
    begin(desk, "site")
    app = zipfile.ZipFile(io.BytesIO(result_of(desk, "site", "phone-app.zip")))
    require("runtime/ort.js" in app.namelist(), "The phone app lacks its runtime.")


def main() -> None:
    sys.stderr.reconfigure(encoding="utf-8")
    top = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(" নথি", dir=top.parent, ignore_cleanup_errors=True) as home:
        with started(top, Path(home)) as address:
            photos = first_sitting(address)
        with started(top, Path(home)) as address:
            second_sitting(address, photos)
    print("The ZIP works.")


if __name__ == "__main__":
    main()
