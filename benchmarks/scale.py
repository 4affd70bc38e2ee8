"""Time and peak memory of a whole command, at ten times the photos. Needs GNU time."""

from pathlib import Path

from harness.photos import draw_photos, some_photos, write_photos
from harness.running import arguments, cost, scratch
from harness.tables import header, row

JOBS = {  # with the smaller number of photos
    "lite": ("`diagnose --model lite`", 5000),
    "default": ("`diagnose`", 50),
    "train": ("`train`, one epoch of `custom-cnn`", 2000),
}


def measure(job: str, count: int, data: Path) -> tuple[float, float, float]:
    with scratch() as photos, scratch() as out:
        if job == "train":
            kinds = ("paper", "canopy", "canopy")
            draw_photos([photos / kinds[seed % 3] / f"{seed}.jpg" for seed in range(count)])
            return cost("train", photos, "--out", out, "--recipe", "paper-1", "--epochs", 1)
        sources = some_photos(data / "rice" / "paddy-doctor", 1000)
        write_photos([path.read_bytes() for path in sources], photos, count)
        return cost("diagnose", photos, "--model", job, "--output", out / "results.csv")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    parser.add_argument("--photos", type=int, help="in the smaller run")
    args = parser.parse_args()
    if not set(args.jobs) <= set(JOBS):
        parser.error(f"The jobs are {', '.join(JOBS)}.")
    header("Work", "Photos", "Seconds", "Ratio", "Peak MB")
    for job in args.jobs or JOBS:
        work, count = JOBS[job][0], args.photos or JOBS[job][1]
        (few, _, few_mb), (many, _, many_mb) = (measure(job, n * count, args.data) for n in (1, 10))
        counts, seconds = f"{count:,} and {10 * count:,}", f"{few:.0f} and {many:.0f}"
        row(work, counts, seconds, f"{many / few:.1f}×", f"{few_mb:.0f} and {many_mb:.0f}")


if __name__ == "__main__":
    main()
