"""The offline app in Chromium, beside that of release 0.2.0: the download, and a photo's answer.

Chromium's own throttle spares the worker that runs the model. So all the browser's processes are
paused for three quarters of the time, which needs Linux or macOS.
"""

import os
import random
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import HEADINGS, RICELEAF, arguments, earlier_release, phone_photo, report, run
from playwright.sync_api import Browser, Page, sync_playwright

from riceleaf.core.tree import find_photos

SLOWDOWN = 4
AWAKE = 0.005  # seconds at a time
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


class CountedFiles(SimpleHTTPRequestHandler):
    def copyfile(self, source, target) -> None:
        self.server.sent += target.write(source.read())

    def log_message(self, *_: object) -> None:
        pass


def install(browser: Browser, site: Path) -> tuple[Page, float]:
    """The app, ready to use, and the megabytes that a host with no compression sent for it."""
    host = ThreadingHTTPServer(("127.0.0.1", 0), partial(CountedFiles, directory=site))
    host.sent = 0
    threading.Thread(target=host.serve_forever, daemon=True).start()
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_default_timeout(300_000)
    page.goto(f"http://127.0.0.1:{host.server_port}/")
    page.get_by_text("Works with no signal").wait_for()
    return page, host.sent / 1e6


@contextmanager
def slowed(browser: Browser) -> Iterator[None]:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    done = threading.Event()

    def throttle() -> None:
        while not done.is_set():
            for sign, seconds in (
                (signal.SIGSTOP, AWAKE * (SLOWDOWN - 1)),
                (signal.SIGCONT, AWAKE),
            ):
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
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    small = random.Random(0).sample([*find_photos(args.data / "rice" / "iot-field")], args.rounds)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        scratch = Path(folder)
        large = [scratch / f"{number}.jpg" for number in range(args.rounds)]
        for source, target in zip(small, large, strict=True):
            target.write_bytes(phone_photo(source))
        run(*RICELEAF, "site", scratch / "default", "--model", args.model)
        run(*RICELEAF, "site", scratch / "lite", "--model", "lite")
        run(*RICELEAF, "site", scratch / "0.2.0", **earlier_release(scratch))
        browser, pages = playwright.chromium.launch(executable_path=shutil.which("chromium")), {}
        for name in ("default", "lite", "0.2.0"):
            pages[name], megabytes = install(browser, scratch / name)
            missed = ", **missed**" * (name == "default" and megabytes > MOST_MEGABYTES)
            print(f"First download, {name}: {megabytes:.1f} MB{missed}")
        print(HEADINGS)
        for kind, photos in (("12 megapixels", large), ("640 pixels", small)):
            with slowed(browser):
                rounds = [{k: answer(page, p) for k, page in pages.items()} for p in photos]
            for name in ("default", "lite"):
                ours, theirs = ([seconds[k] for seconds in rounds] for k in (name, "0.2.0"))
                report(f"A photo of {kind}: {name}, against 0.2.0", ours, theirs, 3)


if __name__ == "__main__":
    main()
