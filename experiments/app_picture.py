"""Draws the README's picture: the offline app's first screen, and its answer for the drawn leaf."""

import argparse
import io
import sys
from pathlib import Path

from PIL import Image, ImageOps

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from harness.browser import check, offline_app

ROOT = Path(__file__).parents[1]
GAP = 16


def screens() -> list[bytes]:
    with offline_app() as (page, _):
        first = page.screenshot()
        check(page, ROOT / "examples" / "drawn-leaf.jpg")
        answer = page.screenshot()
        page.get_by_role("button", name="Check with a few questions").click()
        page.get_by_text("Question 1 of").wait_for()
        return [first, answer, page.screenshot()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "charts" / "app.png")
    out = parser.parse_args().out
    shots = [Image.open(io.BytesIO(shot)) for shot in screens()]
    width, height = shots[0].size
    picture = Image.new("RGB", (len(shots) * (width + GAP) - GAP + 2, height + 2), "white")
    for number, shot in enumerate(shots):
        picture.paste(ImageOps.expand(shot, 1, "grey"), (number * (width + GAP), 0))
    picture.save(out, optimize=True)


if __name__ == "__main__":
    main()
