"""How often the offline app, in Chromium, gives the answer that Python gives.

    python experiments/browser_agreement.py PHOTOS... [--model FILE]

Draws photos evenly from the folders. Of every five, one is stored turned with an EXIF orientation,
one is enlarged to 12 megapixels with grain, and one is both. Fails below 98%.
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

import riceleaf
from riceleaf.core.tree import find_photos
from riceleaf.model import Model, open_model
from riceleaf.photos import read_photo

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from harness.browser import check, offline_app
from harness.photos import enlarged
from harness.tables import header, row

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
        image = enlarged(image, [round(side * scale) for side in image.size], grain=8)
    if "EXIF" in kind:
        exif[0x0112] = chance.choice(list(STORED))
        image = image.transpose(STORED[exif[0x0112]])
    image.save(target, "JPEG", quality=90, exif=exif)
    return target


def answers_in_browser(model: Model, photos: list[Path]) -> list[dict]:
    with offline_app(model) as (page, _):
        print(f"Chromium {page.context.browser.version}")
        page.reload()
        check(page, *photos)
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
        theirs = answers_in_browser(model, photos)
    results = [compare(*pair) for pair in zip(ours, theirs, strict=True)]

    print(f"Model {model.info.name}; Python's verdicts: {dict(Counter(d.verdict for d in ours))}")
    sames = ("Same verdict and label", "Same top class", "Same candidates")
    header("Photos", "Count", *sames, "Probability gap, median", "Largest")
    for name in (*dict.fromkeys(KINDS), "all"):
        rows = [r for r, kind in zip(results, kinds, strict=True) if name in (kind, "all")]
        same = [sum(r[key] for r in rows) for key in ("answer", "top", "candidates")]
        gaps = [f"{gap:.4f}" for gap in np.quantile([r["gap"] for r in rows], [0.5, 1])]
        row(name, len(rows), *same, *gaps)
    if np.mean([result["answer"] for result in results]) < TARGET:
        sys.exit(f"The answers agree on less than {TARGET:.0%} of the photos.")


if __name__ == "__main__":
    main()
