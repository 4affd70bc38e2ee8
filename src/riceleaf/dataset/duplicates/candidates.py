"""Which frames are worth comparing: each keypoint votes for the frames that hold a similar one."""

import math
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.dataset.duplicates.frames import KEYPOINTS

_DIMENSIONS = 48
_NEIGHBOURS = 8  # of a keypoint
_CANDIDATES = 6  # of a frame
_RUNNERS_UP = 24  # whose votes are carried from one region to the next
_SAMPLE = 500  # frames that set the principal axes
_REGION_KEYPOINTS = 1_400_000  # searched at once, in about 900 MB

Descriptors = NDArray[np.float32]  # (keypoints, _DIMENSIONS)
Fetch = Callable[[int], NDArray[np.uint8]]  # the descriptors of a frame, by its number
Tally = tuple[NDArray[np.intp], NDArray[np.float64]]  # other frames, and their votes


def find_candidates(
    fetch: Fetch, frames: Sequence[int], asking: Sequence[int]
) -> list[tuple[int, int]]:
    """Pairs of indices into `frames`, a few for each asking frame, the likeliest first."""
    if not asking:
        return []
    tallies: dict[int, Tally] = {at: (np.zeros(0, np.intp), np.zeros(0)) for at in asking}
    for keypoints, owners in _regions(fetch, frames):
        if len(owners) > _NEIGHBOURS:
            _vote(keypoints, owners, tallies)
        del keypoints  # before the next region is gathered
    pairs = {
        (min(at, other), max(at, other)): count
        for at, (others, votes) in tallies.items()
        for other, count in zip(others[:_CANDIDATES].tolist(), votes.tolist(), strict=False)
    }
    return sorted(pairs, key=lambda pair: -pairs[pair])


def _vote(keypoints: Descriptors, owners: NDArray[np.intp], tallies: dict[int, Tally]) -> None:
    cv2.setRNGSeed(0)  # the trees are random
    forest = cv2.flann.Index(keypoints, {"algorithm": 1, "trees": 4})

    def elect(at: int) -> Tally:
        start, end = np.searchsorted(owners, [at, at + 1])
        if start == end:
            return tallies[at]
        near, squares = forest.knnSearch(keypoints[start:end], _NEIGHBOURS, params={"checks": 32})
        # A neighbour counts as far as it stands out from the last one.
        weights = (1 - np.sqrt(squares / (squares[:, -1:] + 1))) ** 2
        named = np.append(tallies[at][0], owners[np.ravel(near).astype(int)])
        others, ballots = np.unique(named, return_inverse=True)
        votes = np.bincount(ballots, np.append(tallies[at][1], weights))
        ranked = np.argsort(-votes, kind="stable")
        best = ranked[others[ranked] != at][: _CANDIDATES + _RUNNERS_UP]
        return others[best], votes[best]

    elected = track(map_ahead(elect, list(tallies)), "Looking for copies", len(tallies))
    tallies.update(zip(list(tallies), elected, strict=True))


def _regions(fetch: Fetch, frames: Sequence[int]) -> Iterator[tuple[Descriptors, NDArray[np.intp]]]:
    """Descriptors on their principal axes, where trees search well, with the frame of each.

    Too many for memory are halved along the largest axes. A keypoint and its match mostly fall in
    one region, and a few of a frame's are enough.
    """
    some = frames[:: len(frames) // _SAMPLE + 1]
    sample = np.concatenate([fetch(frame) for frame in some])
    if len(sample) <= _NEIGHBOURS:
        return
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, -_DIMENSIONS:].astype(np.float32)
    cuts = max(0, math.ceil(math.log2(len(frames) * KEYPOINTS / _REGION_KEYPOINTS)))
    middle = np.median(sample @ axes, axis=0)

    def within(region: int, frame: int) -> Descriptors:
        keypoints: Descriptors = fetch(frame) @ axes
        sides = (keypoints > middle)[:, _DIMENSIONS - cuts :]
        return keypoints.compress(sides @ 2 ** np.arange(cuts) == region, axis=0)

    def gather(region: int) -> tuple[Descriptors, NDArray[np.intp]]:
        parts = [within(region, frame) for frame in frames]
        return np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))

    yield from map(gather, range(2**cuts))
