"""How often the offline app, in Chromium, gives the answer that Python gives.

    python experiments/browser_agreement.py PHOTOS... [--model FILE]

Draws photos evenly from the folders. Of every five, one is stored turned with an EXIF orientation,
one is enlarged to 12 megapixels with grain, and one is both. Fails below 98%.
"""

import argparse
import functools
import random
import shutil
import sys
import tempfile
import threading
from collections import Counter
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import riceleaf
from riceleaf.core.tree import find_photos
from riceleaf.model import open_model
from riceleaf.photos import read_photo

TARGET = 0.98
KINDS = ("as found", "EXIF-turned", "as found", "12 MP", "12 MP, EXIF-turned")
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_90,
    8: Image.Transpose.ROTATE_270,
}
READ_HISTORY = """async () => {
    const { visits } = await (await import("./history/store.js")).listVisits();
    return visits[0].leaves.map((leaf) => leaf.diagnosis);
}"""


def prepare(source: Path, kind: str, target: Path, chance: random.Random) -> Path:
    if kind == "as found":
        return Path(shutil.copy(source, target))
    image, exif = read_photo(source, 1024).image, Image.Exif()
    if "12 MP" in kind:
        scale = (12e6 / (image.width * image.height)) ** 0.5
        large = np.asarray(image.resize([round(side * scale) for side in image.size]))
        grain = np.random.default_rng(0).integers(-8, 9, (*large.shape[:2], 1), np.int16)
        image = Image.fromarray((large + grain).clip(0, 255).astype(np.uint8))
    if "EXIF" in kind:
        exif[0x0112] = chance.choice(list(STORED))
        image = image.transpose(STORED[exif[0x0112]])
    image.save(target, "JPEG", quality=90, exif=exif)
    return target


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def answers_in_browser(site: Path, photos: list[Path]) -> list[dict]:
    """Through the page as a user meets it, after the host has gone."""
    host = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=site))
    threading.Thread(target=host.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {browser.version}")
        page = browser.new_page()
        page.set_default_timeout(3_600_000)
        page.goto(f"http://127.0.0.1:{host.server_port}/")
        page.get_by_text("Works with no signal").wait_for(timeout=300_000)
        host.shutdown()
        host.server_close()
        page.reload()
        page.locator("input[multiple]").set_input_files(photos)
        page.get_by_role("heading", name="Your record").wait_for()
        return page.evaluate(READ_HISTORY)


def compare(ours: riceleaf.Diagnosis, theirs: dict) -> dict[str, float]:
    own, other = ours.probabilities, theirs["probabilities"]
    return {
        "answer": (ours.verdict, ours.label) == (theirs["verdict"], theirs["label"]),
        "top": max(own, key=own.get, default=0) == max(other, key=other.get, default=0),
        "candidates": ours.candidates == theirs["candidates"],
        "gap": max((abs(own.get(k, 0) - other.get(k, 0)) for k in own | other), default=0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--count", type=int, default=200)
    args = parser.parse_args()

    model, chance = open_model(args.model), random.Random(0)
    share = -(-args.count // len(args.photos))
    sources = [p for folder in args.photos for p in chance.sample([*find_photos(folder)], share)]
    sources = chance.sample(sources, args.count)
    kinds = [KINDS[n % len(KINDS)] for n in range(args.count)]
    with tempfile.TemporaryDirectory() as scratch:
        photos = [
            prepare(source, kind, Path(scratch, f"{n}{source.suffix}"), chance)
            for n, (source, kind) in enumerate(zip(sources, kinds, strict=True))
        ]
        ours = riceleaf.diagnose(photos, model)
        theirs = answers_in_browser(riceleaf.site(Path(scratch, "site"), model), photos)
    results = [compare(*pair) for pair in zip(ours, theirs, strict=True)]

    print(f"Model {model.info.name}; Python's verdicts: {dict(Counter(d.verdict for d in ours))}\n")
    print("| Photos | Count | Same verdict and label | Same top class | Same candidates ", end="")
    print("| Probability gap, median | Largest |\n|---|---|---|---|---|---|---|")
    for name in (*dict.fromkeys(KINDS), "all"):
        rows = [r for r, kind in zip(results, kinds, strict=True) if name in (kind, "all")]
        same = [sum(row[key] for row in rows) for key in ("answer", "top", "candidates")]
        gaps = [f"{gap:.4f}" for gap in np.quantile([row["gap"] for row in rows], [0.5, 1])]
        print("| " + " | ".join(map(str, [name, len(rows), *same, *gaps])) + " |")
    if np.mean([result["answer"] for result in results]) < TARGET:
        sys.exit(f"The answers agree on less than {TARGET:.0%} of the photos.")


if __name__ == "__main__":
    main()
