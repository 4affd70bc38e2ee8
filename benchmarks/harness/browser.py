"""The offline app in Chromium, from a plain file server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from web.browsing import CHROMIUM, PHONE
from web.hosts import StaticHost

import riceleaf
from harness.running import scratch
from riceleaf.model import Model


@contextmanager
def offline_app(model: Model | str | None = None) -> Iterator[tuple[Page, float]]:
    """The app on a phone's screen, after its server has stopped, and the megabytes that it took."""
    with scratch() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(**CHROMIUM).new_page(viewport=PHONE, has_touch=True)
        page.set_default_timeout(300_000)
        with StaticHost(riceleaf.site(folder, model)) as host:
            page.goto(host.url)
            page.get_by_text("Works with no signal").wait_for()
        sent = [folder / (path[1:] or "index.html") for path in host.requested]
        yield page, sum(file.stat().st_size for file in sent if file.is_file()) / 1e6


def check(page: Page, *photos: Path) -> None:
    """Choose photos, and wait for their answer."""
    page.locator("input[multiple]").first.set_input_files(photos, timeout=0)
    page.get_by_role("heading", name="Your record").wait_for(timeout=60_000 * len(photos))
