"""Build the bundled outline network from tables/outlines.csv, and score it on held-out photos.

python experiments/outline_network.py           # writes outline.onnx in --out; it resumes
python experiments/outline_network.py --score src/riceleaf/bundled/outline.onnx
"""

import zlib
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from common import arguments, markdown
from outlines import TABLE, corners, overlap, read_table

from riceleaf.dataset.duplicates.search import group_copies
from riceleaf.evaluation.intervals import numbered, resamples
from riceleaf.model.runtime import Session
from riceleaf.photos import Pixels, read_photo, read_pixels
from riceleaf.training.outlining.network import OutlineNetwork
from riceleaf.training.outlining.run import export, fit
from riceleaf.training.outlining.views import OutlineViews, Photos, View
from riceleaf.training.recipe import Recipe, load_recipe

SIDE = 384  # photos are kept at this size or less
HELD_OUT = 7  # one group in so many
SIZES = (224, 320, 448)
NOTHING = 0.005  # of the photo; less than this is no outline
PAPER = ("uci", "huy-do")


def read(path: Path) -> Pixels:
    photo = read_photo(path, SIDE)
    return photo.pixels(min(SIDE, max(photo.width, photo.height)))


def with_mask(path: Path, row: dict[str, str]) -> View:
    photo = read(path)
    fine = np.zeros((4 * len(photo),) * 2, np.uint8)
    cv2.fillPoly(fine, [corners(row, len(fine))], 255)
    leaf = cv2.resize(fine, photo.shape[:2], interpolation=cv2.INTER_AREA)
    leaf = np.pad(leaf[1:-1, 1:-1], 1, "edge")  # an outline stops just short of the frame
    return photo, leaf.astype(np.float32) / 255


def outlined(data: Path) -> Iterator[tuple[str, str, Path, dict[str, str] | None]]:
    """Each photo's kind, its group, its path, and its row if it has a leaf."""
    rows = [row for row in read_table(TABLE) if row["usable"] in ("yes", "canopy")]
    rows += [
        {"path": row["path"], "usable": "canopy"}
        for row in read_table(data / "tables/sethy-pictures.csv")
        if "Tungro" in row["path"]
    ][::3]
    paths = [data / "rice" / row["path"] for row in rows]
    groups = group_copies(paths)
    for row, path, group in zip(rows, paths, groups, strict=True):
        first = rows[groups.index(group)]["path"]
        if row["usable"] == "canopy":
            yield "canopies", first, path, None
        else:
            yield "on_paper" if row["path"].startswith(PAPER) else "in_field", first, path, row
    for row in read_table(data / "tables/paddy-doctor-varieties.csv")[::2]:
        yield "canopies", row["variety"] + row["age_days"], data / "rice" / row["path"], None
    for path in sorted(data.glob("not-rice/things/*")):
        yield "things", path.stem.split("_")[0], path, None


def is_held_out(group: str) -> bool:
    return zlib.crc32(group.encode()) % HELD_OUT == 0


def build(data: Path, out: Path, recipe: Recipe) -> None:
    photos = Photos([], [], [], [])
    for kind, group, path, row in outlined(data):
        if not is_held_out(group):
            getattr(photos, kind).append(with_mask(path, row) if row else read(path))
    print({kind: len(some) for kind, some in photos._asdict().items()}, flush=True)
    torch.manual_seed(recipe.seed)
    network = OutlineNetwork(recipe.arch, pretrained=True)
    out.mkdir(parents=True, exist_ok=True)
    fit(network, OutlineViews(photos, recipe.augment), recipe, out / "checkpoint.pt")
    export(network, out / "outline.onnx")


def score(data: Path, model: Path) -> None:
    """A leaf scores its intersection over union. Any other photo scores 1 if it gets no outline."""
    session, table = Session(model.read_bytes()), []
    held_out = [photo for photo in outlined(data) if is_held_out(photo[1])]

    def one(path: Path, row: dict[str, str] | None, size: int) -> float:
        [found] = session.run(["leaf"], {"pixels": read_pixels(path, size)[None]})
        if not row:
            return float((found > 0.5).mean() < NOTHING)
        leaf = with_mask(path, row)[1] > 0.5
        return overlap(cv2.resize(found[0], leaf.shape) > 0.5, leaf)

    for kind in Photos._fields:
        _, groups, paths, rows = zip(*(p for p in held_out if p[0] == kind), strict=True)
        weights = list(resamples(numbered(groups)))
        table.append([kind, f"{len(paths)} in {len(set(groups))} groups"])
        for size in SIZES:
            scores = [one(path, row, size) for path, row in zip(paths, rows, strict=True)]
            means = [np.average(scores, weights=draw) for draw in weights]
            low, high = np.quantile(means, (0.025, 0.975))
            table[-1].append(f"{means[0]:.2f} ({low:.2f}-{high:.2f})")
    print(markdown(["Held out", "Photos", *(f"{size} px" for size in SIZES)], table))


def main() -> None:
    parser = arguments(__doc__, "outline")
    parser.add_argument("--recipe", default="outline")
    parser.add_argument("--score", type=Path, metavar="FILE", help="only score this network")
    options = parser.parse_args()
    if not options.score:
        build(options.data, options.out, load_recipe(options.recipe))
    score(options.data, options.score or options.out / "outline.onnx")


if __name__ == "__main__":
    main()
