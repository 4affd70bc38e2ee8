"""Which photos of a plot and day are copies or bursts, and so count once."""

from collections.abc import Iterator, Sequence
from datetime import time
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from riceleaf.core.progress import quiet, track
from riceleaf.dataset.duplicates.search import group_copies
from riceleaf.dataset.perceptual_hash import recognised
from riceleaf.inputs.listing import some
from riceleaf.surveying.observations import Observation, grouped

# A visit with more photos is searched in overlapping blocks, which bounds the memory.
_BLOCK = 500
_OVERLAP = 20


def add_groups(observations: Sequence[Observation]) -> list[str]:
    """Give a group to each photo that counts. Return what the user should know.

    The same leaf on another day is a new observation, so the search stays within a plot and day.

    Args:
        observations: All the photos, with their findings.
    """
    usable = [o for o in observations if o.finding.status not in ("not_rice", "unreadable")]
    strays = {id(one) for one in _undated_copies(usable)}
    usable = [one for one in usable if id(one) not in strays]
    for number, one in enumerate(usable):
        one.group = number
    joined = DisjointSet(range(len(usable)))
    blocks: list[list[Observation]] = []
    for visit in grouped(usable, lambda one: (one.plot, one.day)).values():
        files = grouped((one for one in visit if one.digest), lambda one: one.digest).values()
        for first, second in (pair for same in files for pair in pairwise(same)):
            joined.merge(first.group, second.group)
        blocks += _blocks([same[0] for same in files])
    for block in track(blocks, "Finding copies and bursts"):
        with quiet():
            found = group_copies([o.photo.path for o in block], digests=[o.digest for o in block])
        for one, number in zip(block, found, strict=True):
            joined.merge(one.group, block[found.index(number)].group)
    numbers: dict[int, int] = {}
    for one in usable:
        one.group = numbers.setdefault(joined[one.group], len(numbers))
    return _note_shared_files(usable)


def _blocks(photos: list[Observation]) -> Iterator[list[Observation]]:
    """In the order of taking, so that a burst and its copies lie together."""
    photos.sort(
        key=lambda o: ((o.clock or time()).replace(tzinfo=None), o.photo.path.name, o.digest)
    )
    for start in range(0, len(photos), _BLOCK):
        if len(block := photos[max(start - _OVERLAP, 0) : start + _BLOCK]) > 1:
            yield block


def _undated_copies(observations: Sequence[Observation]) -> Iterator[Observation]:
    """Messaging apps strip the date. Such a copy of a plot's dated photo does not count."""
    for photos in grouped((o for o in observations if o.digest), lambda o: o.plot).values():
        undated = [one for one in photos if one.day is None]
        dated = [one.perceptual_hash for one in photos if one.day]
        hits = recognised([one.perceptual_hash for one in undated], dated)
        for one in (one for one, hit in zip(undated, hits, strict=True) if hit):
            one.remark("It has no date, and is a copy of a photo that has.")
            yield one


def _note_shared_files(observations: Sequence[Observation]) -> list[str]:
    """Nothing tells which plot or day is right, so each counts the photo."""
    shared = [
        same
        for same in grouped(
            (one for one in observations if one.digest), lambda o: o.digest
        ).values()
        if len({(one.plot, one.day) for one in same}) > 1
    ]
    for one in (one for same in shared for one in same):
        one.remark("The same file stands under another plot or day too.")
    if not shared:
        return []
    plots = some(dict.fromkeys(one.plot for same in shared for one in same))
    return [f"Some files stand under several plots or days, and count in each. See {plots}."]
