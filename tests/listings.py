"""Small inputs for the importers. Listing opens no photo, so empty files stand in for them."""

import csv
import zipfile

from riceleaf.inputs.placing import place_photos
from riceleaf.inputs.sources import add_photos, listing_of


def read(*sources, plots=None, order=None, utc_offset=None, **columns):
    """The listing that `survey` starts from."""
    with listing_of(sources, "places", columns, order, utc_offset) as listing:
        add_photos(listing, class_folders=False)
        place_photos(listing, plots)
    return listing


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def book(folder, *lines, name="book.csv"):
    """A table, and the photos in its first column."""
    touch(folder, *(line.split(",")[0] for line in lines[1:]))
    (folder / name).write_text("\n".join(lines), "utf-8")
    return folder / name


def zipped(folder, file):
    with zipfile.ZipFile(file, "w") as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return file


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows))


def save_rows(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
