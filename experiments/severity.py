"""Score `measure`: the tables in docs/measuring.md. It takes about a minute.

Its thresholds were set on `--part tuning`, and are reported on the rest.
"""

import io
import sys
from pathlib import Path

import numpy as np
from common import arguments, markdown
from PIL import Image
from scipy.stats import binomtest
from severity_photos import (
    PARTS,
    concordance,
    dice,
    our_masks,
    overlap,
    photos,
    read,
    read_mask,
    with_interval,
)

import riceleaf

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from paper_leaves import PAPERS, draw_sheet

PAPER_COLLECTIONS = ("uci", "sulawesi", "cortez", "huy-do")
CHANGES = {
    "Turned 90°": lambda image: image.rotate(90, expand=True),
    "Turned 30°": lambda image: turned(image, 30),
    "Halved": lambda image: image.reduce(2),
    "A stop darker": lambda image: image.point(lambda level: round(level * 0.5 ** (1 / 2.2))),
}


def turned(image: Image.Image, degrees: float) -> Image.Image:
    """The new corners get the median colour of the photo's frame, which is the paper's."""
    pixels = np.asarray(image)
    frame = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    paper = tuple(np.median(frame, axis=0).astype(int).tolist())
    return image.rotate(degrees, Image.BICUBIC, expand=True, fillcolor=paper)


def share(outcomes: list[bool]) -> str:
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return f"{np.mean(outcomes):.0%} ({100 * low:.0f}–{100 * high:.0f}) of {len(outcomes)}"


def against_masks(data: Path, part: str) -> str:
    sethy = {path.stem.lower(): path for path in (data / "masks/sethy").rglob("*.png")}
    sets = {
        "uci-crops": [
            (p, p.with_suffix(".mask.png")) for p in photos(data / "masks/uci-crops", part)
        ],
        "sethy": [
            (path, sethy[path.stem.lower()])
            for path in photos(data / "rice/sethy", part)
            if path.stem.lower() in sethy
        ],
    }
    rows = []
    for name, pairs in sets.items():
        overlaps = []
        for photo, mask in pairs:
            if masks := our_masks(pixels := read(photo)):
                overlaps.append(overlap(masks[1], read_mask(mask, pixels)))
        scores = [
            with_interval(f, overlaps) if len(overlaps) > 9 else "–" for f in (concordance, dice)
        ]
        rows.append([f"`{name}`", f"{len(overlaps)} of {len(pairs)}", *scores])
    return markdown(["Masks", "Measured", "Concordance", "Dice"], rows)


def drawn(part: str) -> str:
    errors, first = [], 0 if part == "tuning" else 20_000
    papers = list(PAPERS) * 16
    for seed, paper in enumerate(papers, first):
        sheet = draw_sheet(seed, paper=paper)
        sheet.image.save(jpeg := io.BytesIO(), "JPEG", quality=90)
        if (severity := riceleaf.measure(jpeg.getvalue())[0].severity) is not None:
            errors.append(abs(severity - sheet.severity))
    row = [f"{len(errors)} of {len(papers)}", with_interval(np.mean, errors)]
    row += [sum(error > 5 for error in errors), f"{max(errors):.1f}"]
    return markdown(
        ["Drawn leaves measured", "Mean error, points", "Over 5 points", "Worst"], [row]
    )


def healthy(data: Path, part: str) -> str:
    rows = []
    for folder in ("cortez/healthy", "huy-do/Healthy"):
        found = [
            riceleaf.measure(path)[0].severity for path in photos(data / "rice" / folder, part)
        ]
        clean = [severity is not None and severity < 1 for severity in found]
        over = sum(severity is not None and severity > 5 for severity in found)
        rows.append([f"`{folder.split('/')[0]}`", share(clean), over, found.count(None)])
    return markdown(["Healthy leaves", "Under 1%", "Over 5%", "Refused"], rows)


def steadiness(data: Path, part: str) -> str:
    rows = []
    for name in PAPER_COLLECTIONS:
        images = [Image.fromarray(read(path)) for path in photos(data / "rice" / name, part, 60)]
        before = [riceleaf.measure(image)[0].severity for image in images]
        kept = [(image, s) for image, s in zip(images, before, strict=True) if s is not None]
        cells = []
        for change in CHANGES.values():
            pairs = [(old, riceleaf.measure(change(image))[0].severity) for image, old in kept]
            both = [(old, new) for old, new in pairs if new is not None]
            cells.append(share([abs(new - old) <= max(old / 10, 0.5) for old, new in both]))
        rows.append([f"`{name}`", f"{len(kept)} of {len(images)}", *cells])
    return markdown(["Collection", "Measured", *CHANGES], rows)


def refused(data: Path, part: str) -> str:
    rows = []
    for name in ("paddy-doctor", "shrestha", "iot-field", "hasan", "sethy", "rahman"):
        found = [
            riceleaf.measure(path)[0].severity for path in photos(data / "rice" / name, part, 720)
        ]
        rows.append([f"`{name}`", share([severity is None for severity in found])])
    return markdown(["Field photos", "Refused"], rows)


def main() -> None:
    parser = arguments(__doc__, "severity")
    parser.add_argument("--part", choices=PARTS, default=PARTS[0])
    options = parser.parse_args()
    data, part = options.data, options.part
    tables = [against_masks(data, part), drawn(part)]
    tables += [table(data, part) for table in (healthy, steadiness, refused)]
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / f"{part}.md").write_text("\n".join(tables), encoding="utf-8")
    print(*tables, sep="\n")


if __name__ == "__main__":
    main()
