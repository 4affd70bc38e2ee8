"""The manifest: any collections in, one table of readable photos with their groups out."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from riceleaf.core.cache import cached_json, file_digest
from riceleaf.core.errors import RiceleafError, UnreadablePhotoError
from riceleaf.core.files import path_text
from riceleaf.core.progress import note, track
from riceleaf.core.threads import map_ahead
from riceleaf.dataset.duplicates.frames import SIDE
from riceleaf.dataset.duplicates.search import group_copies
from riceleaf.dataset.duplicates.store import FrameStore, code_version, frame_store
from riceleaf.dataset.perceptual_hash import perceptual_hash
from riceleaf.dataset.samples import ListedPhoto, Sample
from riceleaf.diseases.names import RICE, is_rice, match_names
from riceleaf.inputs.sources import Data as Data
from riceleaf.inputs.sources import list_photos
from riceleaf.photos import read_photo

_UNREADABLE_NAMED = 20


@dataclass(frozen=True)
class Dataset:
    samples: list[Sample]  # ordered by content, so that file names and order change nothing
    crop: str
    spellings: dict[str, str]  # each class name as found, and the class that it became
    unreadable: dict[Path, str]  # with the cause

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
    """The samples, as a list for each group.

    Args:
        samples: Photos of a data set.
    """
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.group].append(sample)
    return list(groups.values())


def read_dataset(
    data: Data,
    crop: str | None = None,
    labels: Sequence[str] = (),
    *,
    unlabelled: bool = False,
    class_folders: bool = True,
) -> Dataset:
    """List the photos, match their class names, check that they decode, and group their copies.

    Args:
        data: One collection or several: folders, tables or annotation files.
        crop: The crop, if the class names should not decide it. Only rice has standard names.
        labels: A model's classes, whose spellings are used where they match.
        unlabelled: Keep photos that have no label. Their `label` is empty.
        class_folders: Whether the subfolders of a folder are classes.
    """
    listing = list_photos(data, class_folders=class_folders, need_labels=not unlabelled)
    crop = crop.strip().casefold() if crop else _guess_crop(listing.classes)
    spellings = match_names(listing.classes, crop == RICE, labels)
    listed = [replace(photo, label=spellings.get(photo.label, "")) for photo in listing.photos]
    samples, unreadable = [], {}
    with frame_store() as store:
        inspected = map_ahead(lambda photo: inspect_photo(photo, store), listed)
        for photo, found in zip(
            listed, track(inspected, "Reading photos", len(listed)), strict=True
        ):
            if isinstance(found, Sample):
                samples.append(found)
            else:
                unreadable[photo.path] = found
        name_unreadable(unreadable)
        if not samples:
            raise RiceleafError("None of the photos can be read.")
        samples.sort(key=lambda s: (s.digest, s.label, s.collection, s.path))
        dataset = Dataset(_with_groups(samples, store), crop, spellings, unreadable)
    _describe(dataset)
    return dataset


def inspect_photo(listed: ListedPhoto, store: FrameStore) -> Sample | str:
    """The sample, or why it cannot be read. A photo that any job has met is not decoded again.

    Args:
        listed: The photo.
        store: Receives what the search for copies needs of it.
    """

    def decode() -> tuple[int, int, str]:
        photo = read_photo(listed.path, SIDE)
        store.add(digest, photo.image)
        return photo.width, photo.height, perceptual_hash(photo.image).hex()

    try:
        if listed.path.exists() and not listed.path.is_file():  # reading a pipe would never end
            return "This is not a file."
        digest = file_digest(listed.path)
        width, height, hashed = cached_json(("photo", code_version(), digest), decode)
    except UnreadablePhotoError as error:
        return str(error)
    except OSError as error:
        return f"The file cannot be opened: {error.strerror}."
    return Sample(
        **vars(listed),
        digest=digest,
        perceptual_hash=bytes.fromhex(hashed),
        width=width,
        height=height,
    )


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
    """Tell the user of the first few photos that were left out.

    Args:
        unreadable: Each photo, with the cause.
    """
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
