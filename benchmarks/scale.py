"""Time and peak memory of a whole command, at ten times the photos. Needs GNU time."""

import itertools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import RICELEAF, arguments, run
from grouping import draw_scene

from riceleaf.core.threads import map_ahead
from riceleaf.core.tree import find_photos

Command = Callable[[Path, int], list[object]]  # lays out that many photos in a folder


def diagnosing(data: Path, model: str) -> Command:
    def command(folder: Path, count: int) -> list[object]:
        sources = itertools.cycle(find_photos(data.resolve() / "rice" / "paddy-doctor"))
        for number, source in zip(range(count), sources, strict=False):
            (plot := folder / f"plot-{number // 500}").mkdir(exist_ok=True)
            (plot / f"{number}.jpg").symlink_to(source)
        return ["diagnose", folder, "--model", model, "--output", folder / "results.csv"]

    return command


def training(folder: Path, count: int) -> list[object]:
    def draw(seed: int) -> None:
        (kind := folder / ("canopy" if seed % 3 else "paper")).mkdir(exist_ok=True)
        draw_scene(seed).save(kind / f"{seed}.jpg", quality=90)

    list(map_ahead(draw, range(count)))
    return ["train", folder, "--out", folder / "run", "--recipe", "paper-1", "--epochs", 1]


def measure(command: Command, count: int) -> tuple[float, float]:
    """A child of this process would inherit its peak, so `time` starts the command."""
    with tempfile.TemporaryDirectory() as scratch:
        peak = Path(scratch, "peak")
        done = run("time", "-f", "%M", "-o", peak, *RICELEAF, *command(Path(scratch), count))
        return done.seconds, int(peak.read_text()) * 1024 / 1e6


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("jobs", nargs="*", default=["lite", "default", "train"])
    args = parser.parse_args()
    jobs = {
        "lite": ("`diagnose --model lite`", diagnosing(args.data, "lite"), 5000),
        "default": ("`diagnose`", diagnosing(args.data, "default"), 50),
        "train": ("`train`, one epoch of `custom-cnn`", training, 2000),
    }
    if not set(args.jobs) <= set(jobs):
        sys.exit(f"The jobs are {', '.join(jobs)}.")
    print("| Work | Photos | Seconds | Ratio | Peak MB |\n|---|---|---|---|---|")
    for work, command, count in map(jobs.get, args.jobs):
        (few, few_mb), (many, many_mb) = (measure(command, n) for n in (count, 10 * count))
        print(
            f"| {work} | {count:,} and {10 * count:,} | {few:.0f} and {many:.0f} "
            f"| {many / few:.1f}× | {few_mb:.0f} and {many_mb:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
