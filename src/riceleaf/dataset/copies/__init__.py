"""Which photos are copies of one another, so that no split puts them on both sides."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from riceleaf.console import track
from riceleaf.parallel import map_ahead
from riceleaf.photos import read_photo


def group_copies(paths: Sequence[Path]) -> list[int]:
    """A group number for each photo, counted from 0 in order of first appearance."""
    if not paths:
        return []
    images = map_ahead(lambda path: read_photo(path, 128).image, paths)
    small = np.array(
        [
            np.asarray(image.convert("F").resize((16, 16), Image.Resampling.BILINEAR))
            for image in track(images, "Looking for copies", len(paths))
        ]
    )
    poses = np.stack([np.rot90(s, k, (1, 2)) for s in (small, small.mT) for k in range(4)], 1)
    keys = poses.mean(1)[:, :8:2, :8:2].reshape(len(paths), -1)
    groups = DisjointSet(range(len(paths)))
    for a, near in enumerate(KDTree(keys).query(keys, range(1, min(8, len(paths)) + 1))[1]):
        for b in near:
            if np.abs(poses[a] - small[b]).max(axis=(1, 2)).min() < 5:
                groups.merge(a, int(b))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(groups[at], len(numbers)) for at in range(len(paths))]
