"""CPU time and peak memory of `survey --model lite`, at ten times the photos. Needs GNU time.

The photos are drawn, 256 pixels a side and all distinct. Each plot has four visits, and a field
book gives the dates and positions. Each run starts with an empty cache.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from common import RICELEAF
from grouping import draw_scene

from riceleaf.core.threads import map_ahead
from riceleaf.tables.writing import write_csv

VISITS = 4


def lay_out(folder: Path, photos: int, per_visit: int) -> Path:
    def draw(number: int) -> tuple[object, ...]:
        plot, visit = divmod(number // per_visit, VISITS)
        (folder / str(plot)).mkdir(exist_ok=True)
        draw_scene(number).save(folder / (path := f"{plot}/{number}.jpg"), quality=90)
        north, east = 24 + plot // 20 / 1000, 90 + plot % 20 / 1000
        return path, plot, f"2025-08-{1 + 7 * visit:02}", f"V{plot % 5}", north, east

    header = ("path", "plot", "date", "variety", "latitude", "longitude")
    write_csv(folder / "book.csv", [header, *map_ahead(draw, range(photos))])
    return folder / "book.csv"


def measure(photos: int, per_visit: int) -> tuple[float, float]:
    """CPU seconds and megabytes. A child would inherit this process's peak, so `time` starts it."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        survey = [
            "survey",
            lay_out(folder, photos, per_visit),
            "--by",
            "variety",
            "--model",
            "lite",
        ]
        timed = ["time", "-f", "%U %S %M", "-o", folder / "used", *RICELEAF, *survey]
        cache = os.environ | {"RICELEAF_CACHE": str(folder / "cache")}
        subprocess.run(
            [*timed, "--out", folder / "out"], env=cache, stdout=subprocess.DEVNULL, check=True
        )
        user, system, kilobytes = map(float, (folder / "used").read_text().split())
    return user + system, kilobytes * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2000, help="in the smaller survey")
    parser.add_argument("--per-visit", type=int, default=25, help="photos of a plot on one day")
    args = parser.parse_args()
    print("| Photos | CPU seconds | Peak MB |\n|---|---|---|")
    used = []
    for photos in (args.photos, 10 * args.photos):
        used.append(measure(photos, args.per_visit))
        print(f"| {photos:,} | {used[-1][0]:.0f} | {used[-1][1]:.0f} |", flush=True)
    seconds, megabytes = (many / few for few, many in zip(*used, strict=True))
    print(f"| Ratio | {seconds:.1f}× | {megabytes:.2f}× |")


if __name__ == "__main__":
    main()
