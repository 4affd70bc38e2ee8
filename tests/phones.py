"""The app's exports, as each release wrote them."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from leaves import draw_leaf
from listings import rows_of, save_rows

START = datetime(2026, 8, 3, 4, tzinfo=UTC)
RELEASES = ("0.2.0", "0.4.0", "now")


@dataclass(frozen=True)
class Leaf:
    number: int
    plot: str = "North"
    confirmed: str = ""
    changed: int = 0
    deleted: bool = False
    north: float = 24.0

    @property
    def id(self):
        return f"{self.number:014}"

    def row(self, release):
        taken = START + timedelta(minutes=self.number)
        local = f"{taken + timedelta(hours=6):%Y-%m-%dT%H:%M:%S}"
        folder = self.confirmed or "unlabelled"
        row = {"plot": self.plot, "check": f"c{self.number // 2}", "photo": "image.jpg"}
        row |= {"verdict": "diagnosed", "label": "blast", "confirmed": self.confirmed, "model": "m"}
        if release == "0.2.0":
            path = self.confirmed and f"{folder}/{taken:%Y-%m-%d}-{self.id}.jpg"
            return row | {"time": f"{taken:%Y-%m-%dT%H:%M:%S}.250Z", "exported_as": path}
        row |= {"path": f"{folder}/{taken:%Y-%m-%d-%H%M%S}-{self.id}.jpg", "time": local}
        row |= {"utc_offset": 6, "latitude": self.north, "longitude": 90.4}
        if release == "0.4.0":
            return row
        changed = (taken + timedelta(days=self.changed)).isoformat()
        record = {"id": self.id, "changed": changed, "deleted": self.deleted or "", "copy_of": ""}
        return (dict.fromkeys(row, "") if self.deleted else row) | record


def export(path, leaves, release="now", saved=0):
    rows = [leaf.row(release) for leaf in leaves if release == "now" or not leaf.deleted]
    path.parent.mkdir(exist_ok=True, parents=True)
    os.utime(save_rows(path, rows), (0, 1_800_000_000 + 60 * saved))
    return path


def with_photos(folder, leaves, release="now"):
    table = export(folder / "riceleaf-history.csv", leaves, release)
    for leaf, row in zip(leaves, rows_of(table), strict=True):
        (folder / row["path"]).parent.mkdir(exist_ok=True)
        draw_leaf("healthy", leaf.number).save(folder / row["path"])
    return folder
