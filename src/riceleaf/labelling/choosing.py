"""Which photos are the most useful to label next.

A photo is useful if it resembles many doubtful photos that no labelled one resembles, and if it
probably belongs to a class with few labels. Doubt alone would pick odd photos, and many alike.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from riceleaf.model import Floats

# Exponents, which say how much each part counts.
_LIKENESS = 3
_DOUBT = 2
_RARITY = 3
_MIN_DOUBT = 0.02  # a confident model can still be wrong


def choose(
    features: Floats, probabilities: Floats, taken: Floats, counts: NDArray[np.int64], count: int
) -> list[int]:
    """The rows of the `count` candidates to label, the most useful first.

    `taken` holds the features of the photos that are already labelled, skipped or offered, and
    `counts` how many labels each class has.
    """
    everything = np.vstack([features, taken])
    variance = everything.var(axis=0)
    scaled = (everything - everything.mean(axis=0)) / np.sqrt(variance + variance.mean() + 1e-12)
    units = normalize(scaled)
    likeness = np.maximum(units[: len(features)] @ units.T, 0) ** _LIKENESS
    likeness, to_taken = np.hsplit(likeness, [len(features)])
    covered = to_taken.max(axis=1, initial=0)
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    doubt = (1 - (first - second) + _MIN_DOUBT) ** _DOUBT
    expected_counts = counts.astype(float)
    chosen: list[int] = []
    for _ in range(count):
        rarity = (probabilities @ (1 / (1 + expected_counts))) ** _RARITY
        usefulness = rarity * (np.maximum(likeness - covered, 0) @ doubt)
        usefulness[chosen] = -1
        chosen.append(best := int(usefulness.argmax()))
        covered = np.maximum(covered, likeness[best])
        expected_counts += probabilities[best]
    return chosen
