"""The offline app in Chromium: its first download, and the time from a photo to its answer.

Chromium's own throttle does not slow the worker that runs the model. So all the browser's processes
are paused for three quarters of the time, which needs Linux or macOS.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.browser import offline_app
from harness.photos import phone_photo, some_photos, write_photos
from harness.running import arguments, scratch
from harness.tables import header, median_time, missed, row
from playwright.sync_api import Browser, Page

PHASES = {signal.SIGSTOP: 0.015, signal.SIGCONT: 0.005}  # seconds
MOST_MEGABYTES = 25
# Resolves to the seconds from the choice of a photo to the first frame that shows its answer.
STOPWATCH = """() => {
    window.answered = new Promise((resolve) => addEventListener("change", () => {
        const start = performance.now();
        const look = () => document.querySelector("main img[src^='blob:'], main canvas")
            ? resolve((performance.now() - start) / 1000) : requestAnimationFrame(look);
        look();
    }, { capture: true, once: true }));
}"""


@contextmanager
def slowed(browser: Browser) -> Iterator[None]:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    done = threading.Event()

    def throttle() -> None:
        while not done.is_set():
            for sign, seconds in PHASES.items():
                for process in processes:
                    with suppress(ProcessLookupError):
                        os.kill(process["id"], sign)
                time.sleep(seconds)

    (thread := threading.Thread(target=throttle)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def answer(page: Page, photo: Path) -> float:
    page.evaluate("location.hash = '#/'")
    page.locator(".home").wait_for()
    page.evaluate(STOPWATCH)
    page.locator("input[multiple]").first.set_input_files(photo)
    return page.evaluate("answered")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--model", nargs="+", default=["default", "lite"])
    args = parser.parse_args()
    small = some_photos(args.data / "rice" / "iot-field", args.rounds)
    header("Model", "First download", "A photo of 12 megapixels", "A photo of 640 pixels")
    with scratch() as folder:
        large = write_photos([*map(phone_photo, small)], folder, args.rounds)
        for model in args.model:
            with offline_app(model) as (page, megabytes), slowed(page.context.browser):
                times = [[answer(page, photo) for photo in photos] for photos in (large, small)]
            download = f"{megabytes:.1f} MB{missed(megabytes > MOST_MEGABYTES)}"
            row(f"`{model}`", download, *map(median_time, times))


if __name__ == "__main__":
    main()
