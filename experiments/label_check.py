"""How many wrong labels `audit` finds, and how many right ones it doubts, with each model.

It gives a tenth of a collection's distinct photos another class at random, several times over. The
bundled models trained on none of these collections. Their own labels count as right.
"""

import random
from dataclasses import replace

import numpy as np
from common import arguments, markdown

from riceleaf.auditing.labels import find_suspects, representatives
from riceleaf.dataset.reader import read_dataset
from riceleaf.evaluation.assessment import predict
from riceleaf.model import open_model

DRAWS = 20


def main():
    parser = arguments(__doc__, "label-check")
    parser.add_argument("--collections", nargs="+", default=["sulawesi", "rahman", "cortez"])
    parser.add_argument("--models", nargs="+", default=["default", "lite"])
    parser.add_argument("--photos", type=int, default=120, help="from each collection")
    options = parser.parse_args()
    rows = []
    for name in options.collections:
        photos = representatives(read_dataset(options.data / "rice" / name).samples)
        photos = random.Random(0).sample(photos, min(len(photos), options.photos))
        for model in options.models:
            predictions = predict(open_model(model), photos)
            embeddings = {one.sample.path: one.reading.features for one in predictions}
            draws = np.array([plant_and_find(photos, embeddings, seed) for seed in range(DRAWS)])
            rows.append([name, len(photos), model, *map(mean_and_range, draws.T)])
    print(markdown(["Collection", "Photos", "Model", "Wrong found", "Right doubted"], rows))


def plant_and_find(photos, embeddings, seed):
    """The share of the planted labels that is flagged, and the share of the others."""
    dice, labels = random.Random(seed), {photo.label for photo in photos}
    wrong = {photo.path for photo in dice.sample(photos, len(photos) // 10)}
    planted = [
        replace(p, label=dice.choice(sorted(labels - {p.label}))) if p.path in wrong else p
        for p in photos
    ]
    flagged = {suspect.sample.path for suspect in find_suspects(planted, embeddings)}
    return len(flagged & wrong) / len(wrong), len(flagged - wrong) / (len(photos) - len(wrong))


def mean_and_range(shares):
    return f"{shares.mean():.0%} ({shares.min():.0%}–{shares.max():.0%})"


if __name__ == "__main__":
    main()
