"""CPU time and peak memory of `survey --model lite`, at ten times the photos. Needs GNU time.

The photos are drawn, 256 pixels a side and all distinct. Each plot has four visits, and a field
book gives the dates and positions. Each run starts with an empty cache.
"""

from harness.photos import draw_photos
from harness.running import arguments, cost, scratch
from harness.tables import header, row

from riceleaf.tables.writing import write_csv

VISITS = 4


def measure(count: int, per_visit: int) -> tuple[float, float, float]:
    rows = [("path", "plot", "date", "variety", "latitude", "longitude")]
    for number in range(count):
        plot, visit = divmod(number // per_visit, VISITS)
        north, east = 24 + plot // 20 / 1000, 90 + plot % 20 / 1000
        date = f"2025-08-{1 + 7 * visit:02}"
        rows.append((f"{plot}/{number}.jpg", plot, date, f"V{plot % 5}", north, east))
    with scratch() as folder, scratch() as out:
        draw_photos([folder / path for path, *_ in rows[1:]])
        write_csv(book := folder / "book.csv", rows)
        return cost("survey", book, "--by", "variety", "--model", "lite", "--out", out)


def main() -> None:
    parser = arguments(__doc__, data=False)
    parser.add_argument("--photos", type=int, default=2000, help="in the smaller survey")
    parser.add_argument("--per-visit", type=int, default=25, help="photos of a plot on one day")
    args = parser.parse_args()
    header("Photos", "CPU seconds", "Peak MB")
    used = []
    for count in (args.photos, 10 * args.photos):
        used.append(measure(count, args.per_visit)[1:])
        row(f"{count:,}", *map(round, used[-1]))
    row("Ratio", *(f"{many / few:.2f}×" for few, many in zip(*used, strict=True)))


if __name__ == "__main__":
    main()
