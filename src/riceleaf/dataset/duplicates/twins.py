"""Twins: photos with the same thumbnail, but for flips and quarter turns. They need no detail."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from riceleaf.photos import Pixels

THUMBNAIL_SIDE = 16
_TOLERANCE = 6  # of 255, in every cell and channel


def thumbnail(image: Image.Image) -> Pixels:
    """A photo's colours on a small grid."""
    return np.asarray(image.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR))


def find_twins(thumbnails: Pixels) -> Iterator[tuple[int, int]]:
    """Pairs of a photo and a later twin of it. No photo is both a first and a second."""
    keys = np.array([_key(one) for one in thumbnails])
    tree = KDTree(keys)
    taken = np.zeros(len(thumbnails), bool)
    for first, one in enumerate(thumbnails):
        if taken[first]:
            continue
        taken[first] = True
        near = np.array(tree.query_ball_point(keys[first], _TOLERANCE / 2, p=np.inf))
        gaps = np.abs(thumbnails[near, None] - _poses(one)).max(axis=(2, 3, 4)).min(axis=1)
        for twin in near[(gaps <= _TOLERANCE) & (near != first)]:
            taken[twin] = True
            yield first, int(twin)


def _poses(one: Pixels) -> NDArray[np.int16]:
    sides = (one, one.swapaxes(0, 1))
    return np.array([np.rot90(side, turns) for side in sides for turns in range(4)], np.int16)


def _key(one: Pixels) -> NDArray[np.float64]:
    """Mean colours of ten sets of cells, each of which every flip and turn maps onto itself."""
    corner = _poses(one).mean(axis=0)[: THUMBNAIL_SIDE // 2, : THUMBNAIL_SIDE // 2]
    blocks = corner.reshape(4, 2, 4, 2, 3).mean(axis=(1, 3))
    return np.ravel(blocks[np.triu_indices(4)])
