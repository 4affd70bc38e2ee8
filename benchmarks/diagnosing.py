"""Diagnosis beside Keras, Ultralytics and release 0.2.0, in turn on the same photos."""

import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from timeit import repeat

import onnx
from common import (
    HEADINGS,
    PEERS,
    RICELEAF,
    arguments,
    earlier_release,
    peers_python,
    phone_photo,
    report,
    run,
)
from PIL import Image

import riceleaf
from riceleaf.core.threads import THREADS
from riceleaf.core.tree import find_photos
from riceleaf.dataset.reader import read_dataset
from riceleaf.model import Model, open_model
from riceleaf.model.writing import save_model
from riceleaf.photos import read_pixels
from riceleaf.training.packaging.quantisation import quantise

PHOTOS = 40
REPEATS = 10  # of the folder, for the two fastest
ROWS = [
    ("One image: `lite`, against `light-cnn` in Keras", "lite image", "keras image", 6),
    ("One image: int8 `light-cnn`, against the same", "int8 image", "keras image", 4),
    ("A folder, for each JPEG: default model, against 0.2.0", "default folder", "0.2.0 folder", 3),
    ("The same, against Ultralytics", "default folder", "yolo folder", 4),
    ("400 JPEGs with start-up: `lite`, against decoding alone", "lite folder", "decoding", 0.7),
    ("The same, against Ultralytics without start-up", "lite folder", "yolo folder", 7),
    ("Command to first answer: `lite`, against Ultralytics", "lite start", "yolo start", 5),
    ("The same: default model", "default start", "yolo start", 5),
]  # fmt: skip


def int8_light_cnn(collection: Path, out: Path) -> Model:
    """One epoch is enough: the weights' values do not change the time."""
    riceleaf.train(collection, out, recipe="paper-2", epochs=1)
    model, samples = open_model(out), read_dataset(collection).samples
    proto = quantise(onnx.load(model.path), samples, model.info.resize.size)
    return save_model(proto, model.info, out / "int8.onnx")


def one_image(model: Model, photo: Path) -> float:
    pixels = read_pixels(photo, model.info.resize.size)
    return statistics.median(repeat(lambda: model.read(pixels), number=1, repeat=300))


def decoding(photos: list[Path]) -> float:
    def decode(path: Path) -> None:
        with Image.open(path) as image:
            image.draft("RGB", (224, 224))
            image.load()

    start = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(decode, photos))
    return (time.perf_counter() - start) / len(photos)


def contenders(data: Path, peers: Path, scratch: Path) -> dict[str, Callable[[], float]]:
    (folder := scratch / "photos").mkdir()
    for number, path in enumerate(random.Random(0).sample([*find_photos(data / "rice")], PHOTOS)):
        (folder / f"{number}.jpg").write_bytes(phone_photo(path))
    photos = list(find_photos(folder))
    print(f"Photos of {statistics.mean(p.stat().st_size for p in photos) / 1e6:.1f} MB on average")
    for number in range(REPEATS):  # real copies, since `diagnose` takes each file once
        shutil.copytree(folder, scratch / "many" / str(number))
    many = list(find_photos(scratch / "many"))
    int8 = int8_light_cnn(data / "rice" / "uci", scratch / "run")
    keras, yolo = (partial(run, peers, PEERS / name) for name in ("papers_in_keras.py", "yolo.py"))
    ours = partial(run, *RICELEAF, "diagnose", "--format", "jsonl", "--model")
    earlier = partial(run, *RICELEAF, "diagnose", "--format", "jsonl", **earlier_release(scratch))
    return {
        "keras image": lambda: keras("image", "light-cnn").records[0]["seconds"],
        "lite image": lambda: one_image(open_model("lite"), photos[0]),
        "int8 image": lambda: one_image(int8, photos[0]),
        "yolo folder": lambda: yolo(folder).seconds_a_record,
        "lite folder": lambda: ours("lite", scratch / "many").seconds / len(many),
        "decoding": lambda: decoding(many),
        "default folder": lambda: ours("default", folder).seconds_a_record,
        "0.2.0 folder": lambda: earlier(folder).seconds_a_record,
        "yolo start": lambda: yolo(photos[0]).moments[0],
        "lite start": lambda: ours("lite", photos[0]).moments[0],
        "default start": lambda: ours("default", photos[0]).moments[0],
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, seconds = parser.parse_args(), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        timed = contenders(args.data, peers_python(args.peers), Path(scratch))
        for _ in range(args.rounds):
            for name, measure in timed.items():
                seconds[name].append(measure())
    print(HEADINGS)
    for work, ours, theirs, target in ROWS:
        report(work, seconds[ours], seconds[theirs], target)


if __name__ == "__main__":
    main()
