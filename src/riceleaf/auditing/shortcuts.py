"""How well the class can be guessed without looking at the leaf."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from riceleaf.dataset.samples import Sample
from riceleaf.evaluation.scores import Scores, score

FOLDS = 5
_SERIOUS = 0.2  # of the way from chance to a perfect score


@dataclass(frozen=True)
class Shortcut:
    clue: str
    scores: Scores

    @property
    def chance(self) -> float:
        return 1 / len(self.scores.per_class)

    @property
    def serious(self) -> bool:
        found = self.scores.balanced_accuracy
        return found.low > self.chance and found.value > self.chance + _SERIOUS * (1 - self.chance)


def border_colours(image: Image.Image) -> NDArray[np.float64]:
    """The median RGB of the four corners and four sides, a sixteenth deep: 24 numbers."""
    pixels = np.asarray(image.resize((64, 64), Image.Resampling.BOX))
    bands = (slice(0, 4), slice(4, 60), slice(60, 64))
    parts = [pixels[rows, columns] for rows in bands for columns in bands]
    del parts[4]  # the middle
    return np.concatenate([np.median(part, axis=(0, 1)) for part in parts])


def guesser(seed: int = 0) -> RandomForestClassifier:
    """An unfitted classifier for a few numbers a photo."""
    return RandomForestClassifier(50, class_weight="balanced", random_state=seed)


def guess(
    clues: ArrayLike, labels: Sequence[str], groups: Sequence[Hashable], seed: int = 0
) -> list[str]:
    """Each photo's class, guessed from its row of clues by a forest that met no copy of it."""
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    guesses = cross_val_predict(guesser(seed), np.asarray(clues), labels, groups=groups, cv=folds)
    return [str(label) for label in guesses]


def testable(samples: Sequence[Sample]) -> list[int]:
    """The indices of the photos whose class is large enough for every fold, if two classes are."""
    distinct = Counter(label for label, _ in {(s.label, s.group) for s in samples if s.label})
    labels = {label for label, count in distinct.items() if count >= FOLDS}
    return [at for at, s in enumerate(samples) if s.label in labels] if len(labels) > 1 else []


def find_shortcuts(samples: Sequence[Sample], borders: ArrayLike) -> list[Shortcut]:
    """How well each clue alone tells the class."""
    chosen = testable(samples)
    if not chosen:
        return []
    kept = [samples[at] for at in chosen]
    labels, groups = [s.label for s in kept], [s.group for s in kept]
    clues: dict[str, ArrayLike] = {
        "border colour": np.asarray(borders)[chosen],
        "image size": [(s.width, s.height, s.width / s.height) for s in kept],
    }
    if len(collections := sorted({s.collection for s in kept})) > 1:
        clues["collection"] = [[s.collection == name for name in collections] for s in kept]
    return [
        Shortcut(clue, score(labels, guess(rows, labels, groups), groups))
        for clue, rows in clues.items()
    ]
