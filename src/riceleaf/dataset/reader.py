"""A data set: the readable photos of some collections, with their classes and groups of copies."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from riceleaf.core.errors import RiceleafError, UnreadablePhotoError
from riceleaf.core.files import path_text
from riceleaf.core.progress import note, track
from riceleaf.core.threads import map_ahead
from riceleaf.dataset.duplicates.search import group_copies
from riceleaf.dataset.duplicates.store import FrameStore, frame_store
from riceleaf.dataset.samples import Sample, inspect_photo
from riceleaf.diseases.names import RICE, is_rice, match_names
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.observation import Observation, grouped
from riceleaf.inputs.sources import Data, list_photos
from riceleaf.photos import PhotoSteps

_UNREADABLE_NAMED = 20


@dataclass(frozen=True)
class Dataset:
    samples: list[Sample]  # ordered by content, so that file names and order change nothing
    crop: str
    spellings: dict[str, str]  # each class name as found, and the class that it became
    unreadable: dict[Path, str]  # with the cause
    reading: Sequence[str] = ()  # how the inputs were read, and what was left out

    @property
    def labels(self) -> list[str]:
        return sorted({sample.label for sample in self.samples} - {""})

    @property
    def collections(self) -> list[str]:
        return sorted({sample.collection for sample in self.samples})

    @property
    def fingerprint(self) -> str:
        lines = "".join(f"{sample.digest} {sample.label}\n" for sample in self.samples)
        return hashlib.sha256(lines.encode()).hexdigest()

    def conflicts(self) -> list[list[Sample]]:
        """The labelled photos of each group that carries more than one label."""
        groups = by_group(sample for sample in self.samples if sample.label)
        return [group for group in groups if len({s.label for s in group}) > 1]


def by_group(samples: Iterable[Sample]) -> list[list[Sample]]:
    return list(grouped(samples, lambda sample: sample.group).values())


def read_dataset(
    data: Data,
    crop: str | None = None,
    labels: Sequence[str] = (),
    *,
    unlabelled: bool = False,
    class_folders: bool = True,
    columns: Columns | None = None,
    also: Callable[[Sample, PhotoSteps], object] = lambda *_: None,
    larger: Sequence[int] = (),
) -> Dataset:
    """List the photos, match their class names, check that they decode, and group their copies.

    A model's `labels` give the spellings where they match. `unlabelled` keeps the photos that have
    no label. `also` takes the job's own steps into the cache while each photo is decoded.
    `larger` holds the sizes that those steps ask for.
    """
    listing = list_photos(
        data, class_folders=class_folders, need_labels=not unlabelled, columns=columns
    )
    crop = crop.strip().casefold() if crop else _guess_crop(listing.classes)
    spellings = match_names(listing.classes, crop == RICE, labels)
    unreadable: dict[Path, str] = {}

    def read(listed: Observation) -> Sample | None:
        photo = PhotoSteps(listed.path, larger)
        try:
            sample = inspect_photo(listed, photo, store)
            sample.label = spellings.get(listed.label, "")
            also(sample, photo)
        except UnreadablePhotoError as error:
            unreadable[listed.path] = error.reason
            return None
        return sample

    with frame_store() as store:
        found = track(map_ahead(read, listing.photos), "Reading photos", len(listing.photos))
        samples = sorted(
            filter(None, found), key=lambda s: (s.digest, s.label, s.collection, s.path)
        )
        name_unreadable(unreadable := dict(sorted(unreadable.items())))
        if not samples:
            raise RiceleafError("None of the photos can be read.")
        reading = listing.for_report([*listing.notes, *listing.faults])
        dataset = Dataset(_with_groups(samples, store), crop, spellings, unreadable, reading)
    _describe(dataset)
    return dataset


def _guess_crop(names: set[str]) -> str:
    if not names or is_rice(names):
        return RICE
    note("The classes keep your names and get no rice advice. If this is rice, pass --crop rice.")
    return "other"


def _with_groups(samples: list[Sample], store: FrameStore) -> list[Sample]:
    """Join copies, and photos that a table ties together, such as one plant's."""
    paths, digests = [s.path for s in samples], [s.digest for s in samples]
    copies = group_copies(paths, digests=digests, store=store)
    joined = DisjointSet(copies)
    tied: dict[tuple[str, str], int] = {}
    for sample, group in zip(samples, copies, strict=True):
        if sample.tie:
            joined.merge(group, tied.setdefault((sample.collection, sample.tie), group))
    numbers: dict[int, int] = {}
    return [
        replace(sample, group=numbers.setdefault(joined[group], len(numbers)))
        for sample, group in zip(samples, copies, strict=True)
    ]


def name_unreadable(unreadable: dict[Path, str]) -> None:
    """Tell the user of the first few photos that were left out."""
    for path, cause in list(unreadable.items())[:_UNREADABLE_NAMED]:
        note(f"Left out {path_text(path)}: {cause}")
    if (more := len(unreadable) - _UNREADABLE_NAMED) > 0:
        note(f"Left out {more} more that cannot be read. `riceleaf audit` lists them all.")


def _describe(dataset: Dataset) -> None:
    samples = dataset.samples
    note(f"{len(samples)} photos, {len(by_group(samples))} of them distinct:")
    counts = Counter(sample.label for sample in samples)
    for label in sorted(set(dataset.spellings.values())):
        others = [repr(name) for name, to in dataset.spellings.items() if to == label != name]
        note(f"  {label}: {counts[label]}" + (f" (from {', '.join(others)})" if others else ""))
    if counts[""]:
        note(f"  with no label: {counts['']}")
    if conflicts := dataset.conflicts():
        example = {sample.label: path_text(sample.path) for sample in conflicts[0]}
        note(
            f"{len(conflicts)} groups of copies or bursts carry two labels, such as "
            f"{' and '.join(example.values())}. `riceleaf audit` shows them all."
        )
