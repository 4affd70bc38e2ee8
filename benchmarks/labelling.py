"""How soon `label` shows the first photos of a large pile, and how long each label takes.

The labels are given while the rest of the pile is still being read.
"""

import shutil
import time
from collections import defaultdict

import httpx
from harness.running import arguments, scratch, serving, timed
from harness.tables import header, median_time, row

GRIDS = 4


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--photos", type=int, default=2000)
    args, times = parser.parse_args(), defaultdict(list)

    def call(step: str, path: str, body: object = None) -> httpx.Response:
        request = client.build_request("POST" if body else "GET", path, json=body)
        seconds, response = timed(client.send, request)
        times[step].append(seconds)
        return response.raise_for_status()

    def next_grid() -> list[dict]:
        while not (tiles := call("Next grid", "photos").json()):
            times["Next grid"].pop()  # no photo is read yet
            time.sleep(0.2)
        return tiles

    with scratch() as pile, scratch() as out:
        photos = sorted((args.data / "rice" / "hasan").rglob("*.jpg"))[: args.photos]
        for number, photo in enumerate(photos):
            shutil.copy(photo, pile / f"{photo.parent.name}-{number}.jpg")
        began = time.perf_counter()
        with serving("label", pile, "--out", out, "--model", args.model) as (url, _):
            client = httpx.Client(base_url=url, timeout=600)
            for tile in next_grid():
                call("Show a photo", f"photos/{tile['id']}")
            print(f"First grid of {len(photos)} photos: {time.perf_counter() - began:.1f} s")
            for _ in range(GRIDS):
                for tile in next_grid():
                    labels = {tile["id"]: tile["name"].rpartition("-")[0]}
                    call("Save", "labels", {"labels": labels})
                    call("Refit and score", "status")
    header("Step", "Median", "Longest")
    for step, seconds in times.items():
        row(step, median_time(seconds), median_time([max(seconds)]))


if __name__ == "__main__":
    main()
