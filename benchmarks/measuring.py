"""`measure` beside PlantCV's naive Bayes classifier: agreement with masks, and processor time.

PlantCV runs in an environment of its own. It learns paper, leaf and lesion from the tuning part of
the masks, on which `measure`'s thresholds were set, and both are scored on the rest. The two take
turns on each photo, on one thread, and start-up is not counted.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import PEERS, arguments, peers_python, phone_photo
from PIL import Image

import riceleaf

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("experiments", "tests")]
from paper_leaves import draw_sheet
from severity_photos import (
    concordance,
    dice,
    our_masks,
    overlap,
    photos,
    read,
    read_mask,
    with_interval,
)

SAMPLES = 5000  # pixels of each class


def write_samples(crops: list[Path], file: Path) -> None:
    """The masks mark only lesions, so leaf and paper are told apart by `measure`'s outline."""
    classes = {"paper": [], "leaf": [], "lesion": []}
    for path in crops:
        if masks := our_masks(pixels := read(path)):
            leaf, lesion = masks[0], read_mask(path.with_suffix(".mask.png"), pixels)
            for name, mask in zip(classes, (~leaf & ~lesion, leaf & ~lesion, lesion), strict=True):
                classes[name].append(pixels[mask])
    random = np.random.default_rng(0)
    columns = [random.choice(np.concatenate(parts), SAMPLES) for parts in classes.values()]
    rows = [[",".join(map(str, rgb)) for rgb in row] for row in zip(*columns, strict=True)]
    file.write_text("\n".join(map("\t".join, [classes, *rows])))


def large_photos(data: Path, folder: Path) -> dict[str, list[Path]]:
    phone = [folder / f"phone-{number}.jpg" for number in range(3)]
    for file, path in zip(phone, photos(data / "rice/sulawesi", "held-out", 3), strict=True):
        Image.open(path).rotate(90, expand=True).save(file)
        file.write_bytes(phone_photo(file))
    sheet = draw_sheet(paper="white", leaves=6, size=(1754, 1240), harsh=False, turn=0).image
    sheet.resize((3508, 2480)).save(scan := folder / "scan.jpg", quality=90)
    return {"12 megapixels": phone, "A4 scan of six drawn leaves, 300 dpi": [scan] * 2}


def main() -> None:
    parser = arguments(__doc__)
    parser.set_defaults(peers=Path("runs", "plantcv"))
    options = parser.parse_args()
    python, crops = peers_python(options.peers, "plantcv.txt"), options.data / "masks/uci-crops"
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_samples(photos(crops, "tuning"), folder / "samples.txt")
        command = [python, PEERS / "naive_bayes.py", folder]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as peer:

            def both(path: Path) -> tuple[float, float]:
                start = time.process_time()
                riceleaf.measure(path)[0]
                ours = time.process_time() - start
                print(path, file=peer.stdin, flush=True)
                return ours, float(peer.stdout.readline())

            held_out = photos(crops, "held-out")
            both(held_out[0])  # warms both up
            overlaps = {"riceleaf": [], "PlantCV": []}
            for path in held_out:
                if masks := our_masks(pixels := read(path)):
                    both(path)
                    truth = read_mask(path.with_suffix(".mask.png"), pixels)
                    overlaps["riceleaf"].append(overlap(masks[1], truth))
                    overlaps["PlantCV"].append(overlap(np.load(folder / "lesions.npy"), truth))
            print(f"| On {len(overlaps['riceleaf'])} crops | Concordance | Dice |\n|---|---|---|")
            for tool, rows in overlaps.items():
                print(
                    f"| {tool} | {with_interval(concordance, rows)} | {with_interval(dice, rows)} |"
                )

            sets = {
                "Crops, 256 px": [path for path in held_out if our_masks(read(path))],
                "`sulawesi`, 1024 px": photos(options.data / "rice/sulawesi", "held-out", 12),
                **large_photos(options.data, folder),
            }
            print("\n| Photos | n | riceleaf | PlantCV | Ratio (range) |\n|---|---|---|---|---|")
            for title, paths in sets.items():
                times = np.array([both(path) for path in paths])
                (ours, theirs), ratios = 1000 * times.mean(axis=0), times[:, 1] / times[:, 0]
                ratio = f"{theirs / ours:.1f}× ({ratios.min():.1f}–{ratios.max():.1f})"
                print(f"| {title} | {len(paths)} | {ours:.0f} ms | {theirs:.0f} ms | {ratio} |")


if __name__ == "__main__":
    main()
