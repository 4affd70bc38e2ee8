"""Lay one frame over another by their keypoints."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from riceleaf.dataset.duplicates.frames import Keypoints

_FEWEST = 4  # matched keypoints
_SLACK = 2  # pixels
_MOST_SQUEEZE = 1.6
_MOST_ZOOM = 3


@dataclass(frozen=True)
class Alignment:
    move: NDArray[np.float32]  # (2, 3), from the first frame's pixels to the second's
    matches: int  # keypoints that it maps onto their matches


def align(first: Keypoints, second: Keypoints) -> Alignment | None:
    """The move that lays the first frame on the second, or None if their keypoints disagree."""
    here, there = _matches(first, second)
    if len(here) < _FEWEST:
        return None
    source, target = _xy(first.points[here]), _xy(second.points[there])
    hand = -1 if first.mirrored[here[0]] != second.mirrored[there[0]] else 1
    # The keypoints of one leaf lie on a line, which fixes a turn and a zoom but not a squeeze.
    # So the rigid fit stands unless the free one explains clearly more.
    rigid, kept = cv2.estimateAffinePartial2D(
        source * np.array([1, hand], np.float32),
        target,
        ransacReprojThreshold=_SLACK,
        maxIters=100,
    )
    if rigid is None:
        return None
    move, matches = rigid * [1, hand, 1], int(kept.sum())
    free, kept = cv2.estimateAffine2D(source, target, ransacReprojThreshold=_SLACK, maxIters=100)
    if free is not None and kept.sum() > matches + 1 and is_plausible(free):
        move, matches = np.asarray(free), int(kept.sum())
    if matches < _FEWEST or not is_plausible(move):
        return None
    return Alignment(move.astype(np.float32), matches)


def is_plausible(move: cv2.typing.MatLike) -> bool:
    """Whether a move zooms and squeezes no more than copies of photos do."""
    if not np.isfinite(move).all():
        return False
    most, least = np.linalg.svd(np.asarray(move[:, :2], np.float64), compute_uv=False)
    return bool(least > 1 / _MOST_ZOOM and most < min(_MOST_ZOOM, _MOST_SQUEEZE * least))


def _matches(first: Keypoints, second: Keypoints) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The largest set of look-alike keypoints that roughly agree on one flip, turn and zoom."""
    likeness = first.descriptors.astype(np.float32) @ second.descriptors.astype(np.float32).T
    lengths = [np.square(one.descriptors, dtype=np.float32).sum(1) for one in (first, second)]
    distances = lengths[0][:, None] + lengths[1] - 2 * likeness
    nearest = distances.argmin(axis=1)
    here = np.flatnonzero(distances.argmin(axis=0)[nearest] == np.arange(len(nearest)))
    there = nearest[here]
    # Each match proposes a move: as complex numbers, a flip conjugates and the rest multiplies.
    flip = first.mirrored[here] != second.mirrored[there]
    source = np.where(flip, first.points[here].conj(), first.points[here])
    target = second.points[there]
    factor = second.axes[there] / np.where(flip, first.axes[here].conj(), first.axes[here])
    expected = factor[:, None] * (source - source[:, None])  # (proposal, match)
    agree = (
        (flip == flip[:, None])
        & (np.abs(factor / factor[:, None] - 1) < 0.35)
        & (np.abs(target - target[:, None] - expected) < 3 + 0.2 * np.abs(expected))
    )
    best = agree[agree.sum(axis=1).argmax()]
    return here[best], there[best]


def _xy(points: NDArray[np.complex64]) -> NDArray[np.float32]:
    return np.stack([points.real, points.imag], axis=1)
