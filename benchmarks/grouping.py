"""How long grouping takes, and how that grows at ten times the photos.

    python benchmarks/grouping.py [DATA] [--photos N]

It times the real photos in DATA or RICELEAF_DATA, if given, then N and 10×N drawn ones. Those are
all distinct scenes, so that both sizes have one make-up and no comparison is saved. Each set
starts with an empty cache. The first is grouped again, and once more with ten photos fewer.
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.core.tree import find_photos
from riceleaf.dataset.duplicates.search import group_copies

SIDE = 256


def draw_scene(seed: int) -> Image.Image:
    """A spotted blade: on paper for one seed in three, and otherwise before a canopy."""
    dice = np.random.default_rng(seed)
    scene = np.full((SIDE, SIDE, 3), dice.integers(200, 240), np.uint8)

    def stroke(ends: np.ndarray, width: int) -> None:
        green = dice.integers((30, 70, 10), (130, 200, 60)).tolist()
        cv2.line(scene, *ends.astype(int).tolist(), green, width, cv2.LINE_AA)

    for _ in range(300 if seed % 3 else 0):
        stroke(dice.uniform(0, SIDE, 2) + dice.normal(0, 30, (2, 2)), int(dice.integers(2, 7)))
    blade = np.array([[-20, dice.uniform(0, SIDE)], [SIDE + 20, dice.uniform(0, SIDE)]])
    stroke(blade, int(dice.integers(25, 50)))
    for along in dice.random(25):
        spot = blade[0] + along * (blade[1] - blade[0]) + dice.uniform(-10, 10, 2)
        brown = dice.integers((70, 40, 10), (160, 120, 40)).tolist()
        cv2.circle(scene, spot.astype(int).tolist(), int(dice.integers(1, 4)), brown, -1)
    return Image.fromarray(scene)


def measure_afresh(name: str, paths: Sequence[Path], again: bool) -> np.ndarray:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["RICELEAF_CACHE"] = cache
        seconds = measure(name, paths)
        size = sum(path.stat().st_size for path in Path(cache).rglob("*") if path.is_file())
        print(f"{'':7} The cache holds {size / len(paths) / 1000:.0f} kB a photo.")
        if again:
            measure("cached", paths)
            measure("cached, but ten fewer", paths[10:])
    return seconds


def measure(name: str, paths: Sequence[Path]) -> np.ndarray:
    start = np.array([time.perf_counter(), time.process_time()])
    groups = group_copies(paths)
    wall, cpu = seconds = np.array([time.perf_counter(), time.process_time()]) - start
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{len(paths):7} {name} photos, {len(set(groups))} groups: {wall:.1f} s, "
        f"{cpu:.1f} CPU s, peak so far {peak_gb:.1f} GB",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("RICELEAF_DATA"))
    parser.add_argument("--photos", type=int, default=3000, metavar="N")
    options = parser.parse_args()
    if options.data:
        measure_afresh("real", list(find_photos(options.data / "rice")), again=True)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{seed}.jpg") for seed in range(10 * options.photos)]
        saved = map_ahead(lambda path: draw_scene(int(path.stem)).save(path, quality=90), paths)
        list(track(saved, "Drawing photos", len(paths)))
        few = measure_afresh("drawn", paths[: options.photos], again=not options.data)
        wall, cpu = measure_afresh("drawn", paths, again=False) / few
    print(f"Ten times the photos take {wall:.1f} times as long, and {cpu:.1f} times the CPU.")


if __name__ == "__main__":
    main()
