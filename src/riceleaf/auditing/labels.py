"""Labels to check: those that disagree with a photo's copies, or with how it looks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from riceleaf.auditing.shortcuts import FOLDS, testable
from riceleaf.dataset.duplicates.search import group_copies
from riceleaf.dataset.reader import Dataset, by_group
from riceleaf.dataset.samples import Sample
from riceleaf.inputs.observation import grouped
from riceleaf.model import Floats

_ODDS = 10  # for another class against the given one


@dataclass(frozen=True)
class Suspect:
    sample: Sample
    looks_like: str
    odds: float


def find_conflicts(dataset: Dataset) -> tuple[list[list[Sample]], list[list[Sample]]]:
    """Single photos under two labels; then the other mixed groups, which may show two leaves."""
    mixed = [sample for group in dataset.conflicts() for sample in group]
    strict = group_copies([s.path for s in mixed], bursts=False, digests=[s.digest for s in mixed])
    photos = defaultdict(list)
    for sample, photo in zip(mixed, strict, strict=True):
        photos[sample.group, photo].append(sample)
    sure = [copies for copies in photos.values() if len({s.label for s in copies}) > 1]
    explained = {copies[0].group for copies in sure}
    return sure, by_group(sample for sample in mixed if sample.group not in explained)


def representatives(samples: Sequence[Sample]) -> list[Sample]:
    """The largest copy under each label of each group: many copies prove no more than one."""
    copies = grouped((samples[at] for at in testable(samples)), lambda s: (s.group, s.label))
    return [max(files, key=lambda s: s.width * s.height) for files in copies.values()]


def find_suspects(samples: Sequence[Sample], embeddings: Mapping[Path, Floats]) -> list[Suspect]:
    """Photos that a classifier of the other photos firmly puts elsewhere, the firmest first."""
    chosen = representatives(samples)
    if not chosen:
        return []
    labels, given = np.unique([sample.label for sample in chosen], return_inverse=True)
    rows = StandardScaler().fit_transform([embeddings[sample.path] for sample in chosen])
    # A strong penalty, so that a few wrong labels teach it little. Long embeddings need more.
    probabilities = cross_val_predict(
        LogisticRegression(C=rows.shape[1] ** -0.5, class_weight="balanced", max_iter=500),
        rows,
        given,
        groups=[sample.group for sample in chosen],
        cv=StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0),
        method="predict_proba",
    )
    doubts = {
        (s.group, s.label): (str(labels[row.argmax()]), float(row.max() / max(row[own], 1e-9)))
        for s, row, own in zip(chosen, probabilities, given, strict=True)
    }
    suspects = [Suspect(s, *doubts[key]) for s in samples if (key := (s.group, s.label)) in doubts]
    return sorted((s for s in suspects if s.odds >= _ODDS), key=lambda s: -s.odds)
