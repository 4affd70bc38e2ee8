"""Whether two frames show the same thing, judged on their pixels once they are aligned."""

import cv2
import numpy as np
from numpy.typing import NDArray

from riceleaf.dataset.duplicates.alignment import Alignment, is_plausible
from riceleaf.dataset.duplicates.frames import Frame

Plane = NDArray[np.float32]

# The more keypoints match, the less the detail must: bursts and smeared copies differ in parts.
_MATCHES = (4, 10, 25)
_CORRELATION_NEEDED = (0.75, 0.55, 0.35)
_COPY = 0.9  # two shots of one leaf, or of two leaves over one patch of field, seldom reach it
_WORTH_REFINING = 0.1
_LEAST_OVERLAP = 0.08  # of a frame
_GROUND_WEIGHT = 0.003  # enough to decide where there is no green


def same_scene(first: Frame, second: Frame, alignment: Alignment, bursts: bool) -> bool:
    """Whether two aligned frames are copies or, with `bursts`, at least shots of one scene."""
    move = alignment.move
    if abs(np.linalg.det(move[:, :2])) < 1:  # compare at the coarser of the two scales
        first, second = second, first
        move = np.asarray(cv2.invertAffineTransform(move), np.float32)
    needed = float(np.interp(alignment.matches, _MATCHES, _CORRELATION_NEEDED)) if bursts else _COPY
    correlation = _correlation(first, second, move)
    if _WORTH_REFINING < correlation < needed:
        correlation = _correlation(first, second, _refined(first, second, move))
    return correlation >= needed


def _correlation(first: Frame, second: Frame, move: Plane) -> float:
    """How well the plants' detail agrees, from -1 to 1.

    Any two blades can be laid edge on edge, so only change along the edges counts: spots, nicks
    and grain. And the ground barely counts, as different leaves are laid on the same sheet.
    """
    height, width = first.grey.shape

    def moved(plane: Plane, border: int) -> Plane:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(plane, move, (width, height), None, flags, border))

    inside = moved(np.ones(second.grey.shape, np.float32), cv2.BORDER_CONSTANT)
    overlap = cv2.erode(inside, np.ones((9, 9)), borderValue=(0,)) > 0.99
    if overlap.mean() < _LEAST_OVERLAP:
        return 0
    plant = np.maximum(_plant(first), moved(_plant(second), cv2.BORDER_REPLICATE))
    weights = overlap * (plant**3 + _GROUND_WEIGHT)  # cubed to drop the rim, half ground

    x1, y1 = _slopes(first.grey.astype(np.float32))
    x2, y2 = _slopes(moved(second.grey.astype(np.float32), cv2.BORDER_REPLICATE))
    across = np.arctan2(2 * _blur(x1 * y1 + x2 * y2), _blur(x1**2 - y1**2 + x2**2 - y2**2)) / 2
    cos, sin = np.cos(across), np.sin(across)
    one, two = _levelled(y1 * cos - x1 * sin, 0.2), _levelled(y2 * cos - x2 * sin, 0.2)
    spread = np.sqrt((weights * one**2).sum() * (weights * two**2).sum())
    return float((weights * one * two).sum() / (spread + 1e-6))


def _refined(first: Frame, second: Frame, move: Plane) -> Plane:
    """The nearby move under which the pixels agree best."""
    greys = (frame.grey.astype(np.float32) for frame in (first, second))
    one, two = (_levelled(_blur(grey, 1) - _blur(grey), 25) for grey in greys)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
    try:
        _, better = cv2.findTransformECC(one, two, move.copy(), cv2.MOTION_AFFINE, until)
    except cv2.error:  # how OpenCV says that the search went astray
        return move
    return np.asarray(better, np.float32) if is_plausible(better) else move


def _plant(frame: Frame) -> Plane:
    return np.asarray(cv2.resize(frame.plant / np.float32(255), frame.grey.shape[::-1]))


def _slopes(plane: Plane) -> tuple[Plane, Plane]:
    smooth = _blur(plane, 1.4)
    across, down = (cv2.Scharr(smooth, -1, *way, scale=1 / 32) for way in ((1, 0), (0, 1)))
    return np.asarray(across), np.asarray(down)


def _levelled(plane: Plane, noise: float) -> Plane:
    """Normalise the local contrast, except where the variance is as low as `noise`."""
    return np.asarray(plane / np.sqrt(_blur(plane**2) + noise))


def _blur(plane: Plane, sigma: float = 4) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma))
