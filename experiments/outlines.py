"""Outline one leaf in each licensed field photo with SAM 2.1, and add it to tables/outlines.csv.

    pip install transformers
    python experiments/outlines.py             # goes on from the table; stop it at any time
    python experiments/outlines.py --sheets    # draws the outlines that have no verdict yet

Look at the sheets, and fill the table's column `usable` as tables/README.md says. A tile's number
is its line in the table. The outline network says where SAM should click.
"""

import csv
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from common import arguments

from riceleaf.core.progress import track
from riceleaf.model.runtime import Session
from riceleaf.photos import Photo, read_photo

TABLE = Path(__file__).parent / "tables" / "outlines.csv"
SAM = "facebook/sam2.1-hiera-tiny"
SIDE = 512  # half of SAM's own: six times as fast, and these photos are smaller still
NETWORK = Path(__file__).parents[1] / "src/riceleaf/bundled/outline.onnx"


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def photos(data: Path) -> list[str]:
    """Distinct photos that may train weights, shuffled so that any first part is a fair sample."""
    rice, dice = data / "rice", random.Random(0)
    sethy = {row["picture"]: row["path"] for row in read_table(data / "tables/sethy-pictures.csv")}
    hasan = [path for path in sorted(rice.glob("hasan/*/*.jpg")) if not path.name.startswith("r_")]
    # Most sheath blight is on stems, so a third of it is enough.
    hasan = [path for n, path in enumerate(hasan) if n % 3 == 0 or "Sheath" not in path.parent.name]
    paths = [*sethy.values(), *(p.relative_to(rice).as_posix() for p in distinct(hasan))]
    dice.shuffle(paths)
    return [path for path in paths if "Tungro" not in path]  # those show whole plants


def distinct(paths: list[Path]) -> list[Path]:
    """Leave out a photo whose thumbnail is nearly the same as an earlier one's."""
    thumbnails = [read_photo(path, 24).pixels(24).mean(axis=2).ravel() for path in paths]
    repeats = np.tril(np.corrcoef(thumbnails) > 0.97, -1).any(axis=1)
    return [path for path, repeat in zip(paths, repeats, strict=True) if not repeat]


def load_sam():
    import torch
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config.from_pretrained(SAM)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
    sam = Sam2Model.from_pretrained(SAM, config=config, dtype=torch.bfloat16, use_kernels=False)
    return sam.eval().requires_grad_(False)


def clicks(guess: np.ndarray) -> list[tuple[int, int]]:
    """Three points far apart, deep inside the likeliest leaf."""
    _, pieces = cv2.connectedComponents((guess >= guess.max() / 2).view(np.uint8))
    piece = pieces == np.bincount(pieces.ravel(), guess.ravel())[1:].argmax() + 1
    depth, points = cv2.distanceTransform(np.pad(piece, 1).view(np.uint8), cv2.DIST_L2, 3), []
    for _ in range(3):
        points.append(cv2.minMaxLoc(depth)[3])
        depth *= cv2.circle(np.ones_like(depth), points[-1], SIDE // 3, 0.1, cv2.FILLED)
    return points


def masks(sam, photo: Photo, points: list) -> Iterator[tuple[np.ndarray, float]]:
    """SAM's logits and confidence, for the first click alone and for all together.

    One click on a lesion often gives only the lesion. Several give the leaf that holds them.
    """
    import torch

    pixels = (photo.pixels(SIDE) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    features = sam.get_image_embeddings(torch.tensor(pixels).permute(2, 0, 1)[None].to(sam.dtype))
    for prompts in (points[:1], points):
        at = torch.tensor([[prompts]], dtype=torch.float32)
        found = sam(
            image_embeddings=features,
            input_points=at,
            input_labels=torch.ones(at.shape[:3], dtype=torch.long),
        )
        logits = found.pred_masks.flatten(0, 2).float().numpy()
        yield from zip(logits, found.iou_scores.flatten().tolist(), strict=True)


def scored(logits: np.ndarray, confidence: float, guess: np.ndarray) -> tuple[float, np.ndarray]:
    """How much a mask is like one whole leaf, from 0 to 1, and the outline of its largest piece."""
    logits = enlarged(cv2.GaussianBlur(logits, (0, 0), 0.7))
    mask = (logits > 0).astype(np.uint8)
    pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    edge = max(pieces, key=cv2.contourArea, default=np.zeros((1, 1, 2), np.int32))
    area = cv2.contourArea(edge) / SIDE**2
    if not 0.004 < area < 0.995:
        return 0, edge
    leaf, hull = filled(edge), cv2.convexHull(edge)
    sharp = np.count_nonzero(logits > 1) / np.count_nonzero(logits > -1)
    whole = overlap(leaf, mask)
    smooth = cv2.arcLength(hull, True) / cv2.arcLength(edge, True)
    convex = cv2.contourArea(edge) / cv2.contourArea(hull)
    agreed = 0.1 + overlap(leaf, guess >= guess.max() / 2)
    return confidence * sharp * whole * smooth**2 * convex**0.5 * agreed, edge


def enlarged(grid: np.ndarray) -> np.ndarray:
    return cv2.resize(grid, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def filled(edge: np.ndarray) -> np.ndarray:
    return cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [edge], 1)


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def corners(row: dict[str, str], side: int) -> np.ndarray:
    return (np.array(row["outline"].split(), float).reshape(-1, 2) * side).astype(np.int32)


def add_outlines(data: Path, network: Path) -> None:
    done = {row["path"] for row in read_table(TABLE)}
    session, sam = Session(network.read_bytes()), load_sam()
    waiting = [path for path in photos(data) if path not in done]
    for path in track(waiting, "Outlining", len(waiting)):
        photo = read_photo(data / "rice" / path, SIDE)
        guess = enlarged(session.run(["leaf"], {"pixels": photo.pixels(192)[None]})[0][0])
        choices = [scored(*mask, guess) for mask in masks(sam, photo, clicks(guess))]
        _, edge = max(choices, key=lambda choice: choice[0])
        outline = (cv2.approxPolyDP(edge, 1.2, True).ravel() + 0.5) / SIDE
        with TABLE.open("a", encoding="utf-8", newline="") as table:
            row = [path, "", " ".join(f"{value:.3f}" for value in outline)]
            csv.writer(table, lineterminator="\n").writerow(row)


def draw_sheets(data: Path, out: Path, side: int = 198, columns: int = 6, rows: int = 5) -> None:
    tiles = []
    for line, row in enumerate(read_table(TABLE), 2):
        if not row["usable"]:
            tile = read_photo(data / "rice" / row["path"], side).pixels(side).copy()
            cv2.polylines(tile, [corners(row, side)], True, (255, 0, 255), 1, cv2.LINE_AA)
            tile[:18, :46] = 0
            cv2.putText(tile, str(line), (1, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
            tiles.append((line, np.pad(tile, ((1, 1), (1, 1), (0, 0)))))
    out.mkdir(parents=True, exist_ok=True)
    for at in range(0, len(tiles), columns * rows):
        lines, cells = zip(*tiles[at : at + columns * rows], strict=True)
        cells += (np.zeros_like(cells[0]),) * (-len(cells) % columns)
        sheet = np.vstack(
            [np.hstack(cells[i : i + columns]) for i in range(0, len(cells), columns)]
        )
        cv2.imwrite(str(out / f"{lines[0]:04}.png"), sheet[..., ::-1])
    print(f"Drew {len(tiles)} outlines in {out}")


def main() -> None:
    parser = arguments(__doc__, "outlines")
    parser.add_argument("--sheets", action="store_true", help="draw contact sheets in --out")
    parser.add_argument("--network", type=Path, default=NETWORK, help="default: the bundled one")
    options = parser.parse_args()
    if options.sheets:
        draw_sheets(options.data, options.out)
    else:
        add_outlines(options.data, options.network)


if __name__ == "__main__":
    main()
