"""How long it takes to group copies, and how that grows at ten times the photos.

It times the real photos in DATA or RICELEAF_DATA, if given, then N and 10×N drawn ones that all
differ. Each set starts with an empty cache. The first set is then grouped again with a warm cache,
and once more with ten photos fewer.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness.photos import draw_photos
from harness.running import arguments, empty_cache, memory_mb, scratch, timed
from harness.tables import header, row

from riceleaf.core.tree import find_photos
from riceleaf.dataset.duplicates.search import group_copies


def measure(name: str, paths: Sequence[Path], cache: Path) -> np.ndarray:
    seconds, groups = timed(
        group_copies, paths, clock=lambda: np.array([time.perf_counter(), time.process_time()])
    )
    size = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())
    sizes = round(memory_mb(os.getpid())), round(size / len(paths) / 1000)
    row(f"{len(paths):,} {name}", len(set(groups)), *seconds.round(1), *sizes)
    return seconds


def measure_set(name: str, paths: Sequence[Path], also_warm: bool) -> np.ndarray:
    with empty_cache() as cache:
        seconds = measure(name, paths, cache)
        for warm in (paths, paths[10:]) if also_warm else ():
            measure("cached", warm, cache)
    return seconds


def main() -> None:
    parser = arguments(__doc__, data=False)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("RICELEAF_DATA"))
    parser.add_argument("--photos", type=int, default=3000, metavar="N")
    args = parser.parse_args()
    header("Photos", "Groups", "Seconds", "CPU seconds", "Peak MB so far", "Cache, kB a photo")
    if args.data:
        measure_set("real", list(find_photos(args.data / "rice")), also_warm=True)
    with scratch() as folder:
        paths = draw_photos([folder / f"{seed}.jpg" for seed in range(10 * args.photos)])
        few = measure_set("drawn", paths[: args.photos], also_warm=not args.data)
        wall, cpu = measure_set("drawn", paths, also_warm=False) / few
    print(f"\nTen times the photos take {wall:.1f} times as long, and {cpu:.1f} times the CPU.")


if __name__ == "__main__":
    main()
