"""A thread that works while there is work, and then sleeps until it is woken."""

import threading
from collections.abc import Callable

from riceleaf.core.progress import note

_NAP_SECONDS = 5
_PATIENCE_SECONDS = 2


class Background:
    """`step` does a little work, and tells whether there is more. If it fails, it is retried."""

    def __init__(self, name: str, step: Callable[[], bool]) -> None:
        self.failure = ""  # of the last step
        self.stopping = threading.Event()
        self._name, self._step, self._woken = name, step, threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.stopping.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join(_PATIENCE_SECONDS)
        if self._thread.is_alive():  # Python aborts if it exits while a thread is inside OpenCV
            note(f"{self._name} is ending. Your work is saved, and Ctrl+C again cuts it off.")
            self._thread.join()

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if self.stopping.is_set():
                return
            try:
                has_more, self.failure = self._step(), ""
            except Exception as error:  # the page shows it, as this thread has no caller
                has_more, self.failure = False, f"{self._name} stopped: {error}"
            if not has_more:
                self._woken.wait(_NAP_SECONDS)
