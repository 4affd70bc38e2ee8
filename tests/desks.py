"""Desks for tests, and what a user does to them through the page's requests."""

import time
from contextlib import contextmanager

from fastapi.testclient import TestClient

from riceleaf.desk.answers import answer_some
from riceleaf.desk.api import create_app
from riceleaf.desk.desk import Desk

PATIENCE_SECONDS = 120


@contextmanager
def idle_desk(folder, model=None, work=None, runs_jobs=True):
    """At most its jobs run by themselves, so a test chooses when files and photos are read."""
    folder.mkdir(exist_ok=True)
    desk = Desk(folder, model, work)
    if runs_jobs:
        desk.jobs.background.start()
    try:
        yield desk
    finally:
        desk.__exit__()


def client_of(desk):
    return TestClient(create_app(desk))


def drop(client, *paths):
    """Files and folders, as the page sends them."""
    number = client.post("/drops").json()
    for path in paths:
        for file in sorted(f for f in (path, *path.rglob("*")) if f.is_file()):
            name, modified = file.relative_to(path.parent).as_posix(), file.stat().st_mtime
            query = {"drop": number, "name": name, "modified": modified}
            client.put("/drops/file", params=query, content=file.read_bytes()).raise_for_status()
    client.post("/drops/end", params={"drop": number}).raise_for_status()


def settle(desk):
    """Read all that was dropped, and answer its photos."""
    while desk.read_next() or answer_some(desk.store, desk.models):
        pass


def until(found):
    """The first true value that `found` returns."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def job_of(client, kind):
    return client.get("/overview").json()["jobs"][kind]


def outcome_of(client, kind):
    until(lambda: job_of(client, kind)["state"] not in ("waiting", "running"))
    job = job_of(client, kind)
    assert (job["state"], job["error"]) == ("done", "")
    return job["result"]["outcome"]


def run_job(client, kind, **order):
    client.post(f"/jobs/{kind}", json=order).raise_for_status()
    return outcome_of(client, kind)
