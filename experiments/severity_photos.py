"""The photos on which `measure` is tuned and scored, and its agreement with their masks."""

import re
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from riceleaf.measuring.refusals import Refusal
from riceleaf.measuring.tracing import trace_leaves

PARTS = ("held-out", "tuning")


def photos(folder: Path, part: str, most: int | None = None) -> list[Path]:
    """Shots of one leaf have neighbouring numbers, so runs of files stay together.

    In each class, every third run of four is for tuning. `large_*` files are in neither part,
    since they repeat other shots under new names.
    """
    chosen = []
    for parent in sorted({path.parent for path in folder.rglob("*.jp*g")}):
        files = [path for path in parent.glob("*.jp*g") if not path.name.startswith("large_")]
        files.sort(key=lambda path: ([int(n) for n in re.findall(r"\d+", path.stem)], path.name))
        chosen += [f for i, f in enumerate(files) if (i // 4 % 3 == 1) == (part == "tuning")]
    if most and len(chosen) > most:
        return [chosen[i * len(chosen) // most] for i in range(most)]
    return chosen


def close_ups(data: Path, part: str) -> list[Path]:
    """`iot-field`, whose sorted files take turns."""
    return sorted((data / "rice/iot-field").rglob("*.jpg"))[part != "tuning" :: 2]


def read(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def read_mask(path: Path, like: np.ndarray) -> np.ndarray:
    return np.asarray(Image.open(path).convert("L").resize(like.shape[1::-1], Image.NEAREST)) > 0


def our_masks(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The leaves and the lesions that `measure` counts, or None if it refuses."""
    try:
        traces = trace_leaves(pixels)
    except Refusal:
        return None
    if any(trace.reason for trace in traces):
        return None
    leaves, lesions = np.zeros((2, *pixels.shape[:2]), np.uint8)
    for trace in traces:
        trace.blade.paint(leaves, trace.leaf)
        trace.blade.paint(lesions, trace.lesions)
    return leaves > 0, lesions > 0


def bench(size: tuple[int, int], seed: int) -> np.ndarray:
    """Drawn wood, with its grain."""
    random = np.random.default_rng(seed)
    colour = random.uniform(0.6, 1.15) * np.array([180, 135, 90])
    grain = cv2.resize(random.normal(1, 0.15, (90, 8)), size, interpolation=cv2.INTER_CUBIC)
    return (grain[..., None] * colour).clip(0, 255).astype(np.uint8)


def field(size: tuple[int, int], canopy: Path) -> np.ndarray:
    """The middle of a photo of the canopy, which is a little out of focus once enlarged."""
    return np.asarray(ImageOps.fit(Image.open(canopy).convert("RGB"), size, bleed=0.2))


def pasted(pixels: np.ndarray, leaf: np.ndarray, scene: np.ndarray) -> np.ndarray:
    cover = cv2.GaussianBlur(leaf.astype(np.float32), (0, 0), 0.6)[..., None]
    return (cover * pixels + (1 - cover) * scene).round().astype(np.uint8)


def overlap(found: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    """The shares of the photo that are found, true, and both."""
    return found.mean(), truth.mean(), (found & truth).mean()


def concordance(overlaps: np.ndarray) -> float:
    """Lin's coefficient, of lesion area as a share of the photo."""
    found, truth = overlaps[:, 0], overlaps[:, 1]
    spread = found.var() + truth.var() + (found.mean() - truth.mean()) ** 2
    return 2 * np.cov(found, truth, bias=True)[0, 1] / spread


def dice(overlaps: np.ndarray) -> float:
    """Over all pixels together."""
    return 2 * overlaps[:, 2].sum() / overlaps[:, :2].sum()


def with_interval(statistic, rows, digits: int = 2) -> str:
    """With a 95% bootstrap interval over the photos."""
    rows, random = np.array(rows), np.random.default_rng(0)
    draws = [statistic(random.choice(rows, len(rows))) for _ in range(1000)]
    low, high = np.percentile(draws, (2.5, 97.5))
    return f"{statistic(rows):.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"
