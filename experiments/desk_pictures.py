"""Draws the pictures of docs/desk.md, from the desk's own drawn leaves."""

import argparse
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from web.browsing import CHROMIUM, menu, press
from web.hosts import running

from riceleaf.desk.api import create_app
from riceleaf.desk.desk import Desk

SCREEN = {"width": 1366, "height": 680}
PATIENCE_MS = 300_000


def draw(page: Page, out: Path) -> None:
    def save(name: str) -> None:
        page.mouse.move(0, 0)
        page.wait_for_function("[...document.images].every((i) => i.complete || !i.offsetParent)")
        page.screenshot(path=out / f"desk-{name}.jpg", quality=82)

    expect(page.locator("#welcome")).to_be_visible()
    save("empty")
    press(page, "Try it with drawn leaves")
    expect(page.get_by_label("Plot", exact=True)).to_contain_text("River (12)")
    expect(page.locator("#activity")).to_be_empty()
    page.reload()
    expect(page.locator("#grid img")).to_have_count(12)
    save("photos")
    menu(page, "Survey")
    page.get_by_label("Measure the diseased area").uncheck()
    press(page, "Make the survey")
    expect(page.get_by_alt_text("Map of the plots")).to_be_visible()
    page.set_viewport_size(SCREEN | {"height": 1000})
    save("survey")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "charts")
    out = parser.parse_args().out
    expect.set_options(timeout=PATIENCE_MS)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        (folder := Path(home, "Aman 2025")).mkdir()
        with Desk(folder) as desk, running(create_app(desk)) as url:
            page = playwright.chromium.launch(**CHROMIUM).new_page(viewport=SCREEN)
            page.goto(url)
            draw(page, out)


if __name__ == "__main__":
    main()
