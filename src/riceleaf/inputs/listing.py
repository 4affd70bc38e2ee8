"""What every importer returns."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from riceleaf.core.files import path_text
from riceleaf.core.paths import shared_steps
from riceleaf.core.progress import note
from riceleaf.dataset.samples import ListedPhoto, Part, part_named

_NAMED = 5


@dataclass(frozen=True)
class Listing:
    photos: list[ListedPhoto]
    empty_classes: frozenset[str] = frozenset()  # folders that hold no photo
    headers: dict[str, str] = field(default_factory=dict)  # the tables' columns, by `name_key`
    hint: str = ""  # how to label the photos, should none have a label

    @property
    def classes(self) -> set[str]:
        """Every class name, as it is spelled."""
        return {photo.label for photo in self.photos if photo.label} | self.empty_classes

    @property
    def has_labels(self) -> bool:
        return any(photo.label for photo in self.photos)


def joined(listings: Collection[Listing]) -> Listing:
    """Several listings as one.

    Args:
        listings: Those of several folders or tables.
    """
    return Listing(
        [photo for listing in listings for photo in listing.photos],
        frozenset(name for listing in listings for name in listing.empty_classes),
        {key: header for listing in listings for key, header in listing.headers.items()},
        next((listing.hint for listing in listings if listing.hint), ""),
    )


def only_class(classes: Collection[str]) -> str:
    """A photo's label: its class if it shows exactly one, and otherwise none.

    Args:
        classes: The classes that a photo shows.
    """
    return min(classes) if len(classes) == 1 else ""


def note_several_classes(photos: Iterable[tuple[Path, Collection[str]]]) -> None:
    """Count and name the photos that get no label because they show several classes.

    Args:
        photos: Each photo's path, and the classes that it shows.
    """
    several = [
        f"{path_text(path)} ({', '.join(sorted(names))})"
        for path, names in photos
        if len(names) > 1
    ]
    if several:
        note(f"{len(several)} photos show several classes, and so get no label: {some(several)}.")


def from_boxes(classes: Mapping[Path, Collection[str]], folder: Path, part: Part | None) -> Listing:
    """List photos by the classes of their boxes.

    Args:
        classes: Those of each photo's boxes. A photo with no box is unlabelled, not healthy.
        folder: The export's top folder. A folder below it may name a photo's part of the split.
        part: The part of the other photos.
    """
    note_several_classes(classes.items())
    photos = []
    for path, names in classes.items():
        below = path.parent.parts[shared_steps(path.parts, folder.parts) :]
        given = next(filter(None, map(part_named, below)), part)
        photos.append(ListedPhoto(path, only_class(names), given, label_source="boxes"))
    return Listing(photos, hint="A photo gets a label when all its boxes are of one class.")


def some(names: Iterable[object]) -> str:
    """The first few names, for a message.

    Args:
        names: All the names.
    """
    listed = [str(name) for name in names]
    more = len(listed) - _NAMED
    return ", ".join(listed[:_NAMED]) + (f" and {more} more" if more > 0 else "")
