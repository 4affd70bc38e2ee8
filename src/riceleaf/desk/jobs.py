"""Long jobs, one at a time. They outlive the tab, and start again after the desk was killed."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from riceleaf.core.cache import cache_folder
from riceleaf.core.errors import UsageError
from riceleaf.desk.background import Background
from riceleaf.desk.calls import MARK, Call, Kind
from riceleaf.desk.database import Database
from riceleaf.desk.outcomes import Outcome

_LAST_LINES = 3


class Finished(BaseModel):
    time: str
    inputs: str  # a digest of what the desk held when the job was asked for
    call: Call
    outcome: Outcome


class Job(BaseModel):
    """The latest request of one kind, and the latest results, which may be an earlier request's."""

    call: Call
    inputs: str
    asked: datetime
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    error: str = ""
    finished: Finished | None = None
    # Its progress is not stored.
    step: str = ""
    said: str = ""  # its last line for a terminal, such as an epoch's scores
    done: int = 0
    total: int = 0

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


class Jobs:
    def __init__(self, folder: Path, database: Database) -> None:
        self._folder, self._database, self._lock = folder, database, threading.RLock()
        stored = (Job.model_validate_json(r) for [r] in database.rows("SELECT record FROM jobs"))
        self.latest: dict[Kind, Job] = {job.call.kind: job for job in stored}
        self._running: tuple[Job, subprocess.Popen[bytes]] | None = None
        self.background = Background("The jobs", self._run_next)

    @contextmanager
    def ordering(self, kind: Kind) -> Iterator[None]:
        """Inside the block, no job of this kind is reading its table."""
        with self._lock:
            if kind in self.latest and self.latest[kind].is_active:
                raise UsageError("This job has already started. Wait for it, or cancel it.")
            yield

    def start(self, call: Call, inputs: str) -> None:
        with self._lock:
            earlier = self.latest.get(call.kind)
            finished = earlier.finished if earlier else None
            self._save(Job(call=call, inputs=inputs, asked=datetime.now(), finished=finished))
        self.background.wake()

    def cancel(self, kind: Kind) -> None:
        """Returns once the job's process has ended. Its earlier results stay."""
        with self._lock:
            if (job := self.latest.get(kind)) and job.is_active:
                job.state = "cancelled"
                self._save(job)
                if self._running and self._running[0] is job:
                    self._kill()

    def stop(self) -> None:
        """A job that is running stays so in the database, and resumes at the next start."""
        with self._lock:
            self.background.stopping.set()
            self._kill()
        self.background.stop()

    def _kill(self) -> None:
        if self._running:
            self._running[1].kill()
            self._running[1].wait()

    def _run_next(self) -> bool:
        with self._lock:
            active = [job for job in self.latest.values() if job.is_active]
            if not active or self.background.stopping.is_set():
                return False
            job = min(active, key=lambda job: job.asked)
            job.state = "running"
            self._running = job, (process := self._worker(job.call))
        with process:
            outcome, error = _follow(job, process)
        with self._lock:
            self._running = None
            if job.is_active and not self.background.stopping.is_set():
                job.state, job.error = "done" if outcome else "failed", error
                if outcome:
                    now = f"{datetime.now():%Y-%m-%d %H:%M}"
                    job.finished = Finished(
                        time=now, inputs=job.inputs, call=job.call, outcome=outcome
                    )
                self._save(job)
        return True

    def _worker(self, call: Call) -> "subprocess.Popen[bytes]":
        # The worker starts in another folder, so these must not be relative.
        paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        environment = {
            "PYTHONIOENCODING": "utf-8",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths)),
            "RICELEAF_CACHE": os.path.abspath(cache_folder().parent),
        }
        return subprocess.Popen(
            # With -P, no file in the desk's folder is taken for a module.
            [sys.executable, "-P", "-m", "riceleaf.desk.worker", json.dumps(call.model_dump())],
            cwd=self._folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def _save(self, job: Job) -> None:
        record = job.model_dump_json(exclude={"step", "said", "done", "total"})
        self._database.write("REPLACE INTO jobs VALUES (?, ?)", job.call.kind, record)
        self.latest = self.latest | {job.call.kind: job}


def _follow(job: Job, process: "subprocess.Popen[bytes]") -> tuple[Outcome | None, str]:
    """Pass the worker's progress to the job. Returns its outcome, or else why it has none."""
    outcome, error, said = None, "", deque[str](maxlen=_LAST_LINES)
    for line in process.stdout or ():
        text, _, report = line.decode(errors="replace").partition(MARK)
        said.extend(filter(None, [text.strip()]))
        job.said = text.strip() or job.said
        message = json.loads(report) if report.endswith("\n") else {}
        if "step" in message:
            job.step, job.done, job.total = message["step"], message["done"], message["total"]
        outcome = Outcome(**message["outcome"]) if "outcome" in message else outcome
        error = message.get("error", error)
    if outcome or error:
        return outcome, error
    return None, f"The job ended early, perhaps for lack of memory. {' '.join(said)}".strip()
