"""Which photos are copies of one another, so that no split puts them on both sides.

Twins join by their thumbnails. Of the rest, keypoints name a few candidates for each photo, and
a candidate joins if its detail agrees once it is aligned. Nothing compares all pairs.

The cache keeps the groups of a whole set, and each photo's keypoints and comparisons. The
candidates are always chosen afresh, so the groups never depend on what the cache held.
"""

import json
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from riceleaf.core import cache
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.core.tree import file_digest
from riceleaf.dataset.duplicates.alignment import align
from riceleaf.dataset.duplicates.candidates import find_candidates
from riceleaf.dataset.duplicates.frames import Keypoints
from riceleaf.dataset.duplicates.likeness import same_scene
from riceleaf.dataset.duplicates.store import FrameStore, frame_store
from riceleaf.dataset.duplicates.twins import THUMBNAIL_SIDE, find_twins

_BATCH = 64  # pairs compared at once
_CROWD = 4  # photos in a group


def group_copies(
    paths: Sequence[Path],
    *,
    bursts: bool = True,
    digests: Sequence[str] | None = None,
    store: FrameStore | None = None,
) -> list[int]:
    """A group number for each photo, counted from 0 in order of first appearance.

    Without `bursts`, only photos that agree closely join, and some hard copies stay apart.
    """
    if not paths:
        return []
    known = list(map_ahead(file_digest, paths)) if digests is None else digests

    def search() -> list[int]:
        with nullcontext(store) if store else frame_store() as opened:
            return _Search(paths, known, opened, bursts).run()

    groups: list[int] = cache.cached_json(("groups", bursts, *known), search)
    return groups


class _Search:
    """Photos go by their index in `paths`, and frames by theirs in `_frames`."""

    def __init__(
        self, paths: Sequence[Path], digests: Sequence[str], store: FrameStore, bursts: bool
    ) -> None:
        self._files = list(zip(digests, paths, strict=True))
        self._store, self._bursts = store, bursts
        self._groups = DisjointSet(range(len(paths)))
        self._frames: list[tuple[int, int]] = []  # the photo, and which of its frames
        self._verdicts: dict[str, dict[str, bool]] = {}  # by the digest of a pair's first photo
        self._changed: set[str] = set()

    def run(self) -> list[int]:
        groups, photos = self._groups, range(len(self._files))
        described = map_ahead(lambda file: self._store.describe(*file), self._files)
        # One block: kept singly, each thumbnail would pin 50 kB of its thread's heap.
        thumbnails = np.empty((len(photos), THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), np.uint8)
        for photo, (small, found) in enumerate(track(described, "Finding keypoints", len(photos))):
            thumbnails[photo] = small
            self._frames += [(photo, n) for n, one in enumerate(found) if len(one.points)]
        for first, twin in find_twins(thumbnails):
            groups.merge(first, twin)
        try:
            self._join_scenes(photos, photos)
            # In a large group of close copies, all candidates come from within. So each searches
            # once more, with only two photos of every group present.
            few = {photo for group in groups.subsets() for photo in sorted(group)[:2]}
            self._join_scenes(few, {photo for photo in few if groups.subset_size(photo) >= _CROWD})
        finally:
            for digest in self._changed:
                cache.store(self._key(digest), json.dumps(self._verdicts[digest]).encode())
        numbers: dict[int, int] = {}
        return [numbers.setdefault(groups[photo], len(numbers)) for photo in photos]

    def _join_scenes(self, present: Collection[int], asking: Collection[int]) -> None:
        """Join each asking photo to those present that show its scene."""
        frames = [frame for frame, (photo, _) in enumerate(self._frames) if photo in present]
        photos = [self._frames[frame][0] for frame in frames]
        pairs = find_candidates(
            lambda frame: self._keypoints(frame).descriptors,
            frames,
            [at for at, photo in enumerate(photos) if photo in asking],
        )
        # In batches, so that pairs which earlier ones have already joined cost nothing.
        for start in track(range(0, len(pairs), _BATCH), "Comparing photos"):
            batch = pairs[start : start + _BATCH]
            apart = [(a, b) for a, b in batch if not self._groups.connected(photos[a], photos[b])]
            verdicts = map_ahead(lambda pair: self._verdict(*(frames[n] for n in pair)), apart)
            for (a, b), same in zip(apart, verdicts, strict=True):
                if same:
                    self._groups.merge(photos[a], photos[b])

    def _verdict(self, first: int, second: int) -> bool:
        """Whether two frames show one scene, from the cache if they were compared before."""
        (photo, frame), (other, other_frame) = self._frames[first], self._frames[second]
        digest, pair = self._files[photo][0], f"{frame} {other_frame} {self._files[other][0][:16]}"
        if digest not in self._verdicts:
            self._verdicts.setdefault(digest, json.loads(cache.load(self._key(digest)) or "{}"))
        if pair not in self._verdicts[digest]:
            alignment = align(self._keypoints(first), self._keypoints(second))
            self._verdicts[digest][pair] = alignment is not None and same_scene(
                self._store.frames(*self._files[photo])[frame],
                self._store.frames(*self._files[other])[other_frame],
                alignment,
                self._bursts,
            )
            self._changed.add(digest)
        return self._verdicts[digest][pair]

    def _keypoints(self, frame: int) -> Keypoints:
        photo, which = self._frames[frame]
        return self._store.describe(*self._files[photo])[1][which]

    def _key(self, digest: str) -> cache.Key:
        return ("comparisons", self._bursts, digest)
