"""Which views are worth comparing: each keypoint votes for the views that hold its like."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from riceleaf.console import track
from riceleaf.dataset.copies.views import View
from riceleaf.parallel import map_ahead

_DIMENSIONS = 48
_NEIGHBOURS = 8  # of a keypoint
_CANDIDATES = 6  # of a view
_SAMPLE = 500  # views that set the principal axes


def find_candidates(views: Sequence[View], asking: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of views, a few for each asking view, the likeliest first."""
    owners = np.repeat(np.arange(len(views)), [len(view.points) for view in views])
    if not asking or len(owners) <= _NEIGHBOURS:
        return []
    shortened = _shorten(views)
    cv2.setRNGSeed(0)  # the trees are random
    forest = cv2.flann.Index(shortened, {"algorithm": 1, "trees": 4})

    def elect(at: int) -> dict[tuple[int, int], float]:
        start, end = np.searchsorted(owners, [at, at + 1])
        near, squares = forest.knnSearch(shortened[start:end], _NEIGHBOURS, params={"checks": 32})
        # A neighbour counts as far as it stands out from the last one.
        weights = (1 - np.sqrt(squares / (squares[:, -1:] + 1))) ** 2
        others, ballots = np.unique(owners[np.ravel(near).astype(int)], return_inverse=True)
        votes = np.bincount(ballots, weights.ravel())
        best = [i for i in np.argsort(-votes, kind="stable") if others[i] != at][:_CANDIDATES]
        return {(min(at, int(others[i])), max(at, int(others[i]))): votes[i] for i in best}

    pairs: dict[tuple[int, int], float] = {}
    for elected in track(map_ahead(elect, asking), "Looking for copies", len(asking)):
        pairs |= elected
    return sorted(pairs, key=lambda pair: -pairs[pair])


def _shorten(views: Sequence[View]) -> NDArray[np.float32]:
    """All descriptors on their principal axes, where trees search well."""
    sample = np.concatenate([view.descriptors for view in views[:: len(views) // _SAMPLE + 1]])
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, -_DIMENSIONS:].astype(np.float32)
    return np.concatenate([view.descriptors @ axes for view in views])
