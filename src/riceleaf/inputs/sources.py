"""Data sets as people keep or download them, listed without opening a photo."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import PHOTO_SUFFIXES, StrPath, path_text
from riceleaf.core.paths import shared_steps
from riceleaf.core.progress import note
from riceleaf.dataset.samples import ListedPhoto
from riceleaf.diseases.names import means_no_label
from riceleaf.inputs.coco import read_coco
from riceleaf.inputs.folders import read_folder
from riceleaf.inputs.listing import Listing, joined, some
from riceleaf.inputs.photo_table import read_photo_table
from riceleaf.inputs.yolo import read_yolo

Data = StrPath | Iterable[StrPath]

_HOW_TO_LABEL = (
    "Put them in a folder per class, list them in a table with the columns `path` and `label`, "
    "or label them with `riceleaf label`."
)


def list_photos(
    data: Data,
    *,
    class_folders: bool = True,
    need_labels: bool = False,
    bad_rows: list[str] | None = None,
) -> Listing:
    """List the photos of some collections, with whatever their folders or tables say of them.

    Args:
        data: One collection or several: folders, tables, annotation files or single photos.
        class_folders: Whether the subfolders of a folder are classes. If not, its photos have no
            labels, unless it is the page's export.
        need_labels: Leave out the photos without a label, and refuse a collection that has none.
        bad_rows: If given, no single row of a table stops the listing. The cause of each that
            cannot be used is added to this list.
    """
    given = [data] if isinstance(data, str | os.PathLike) else data
    sources = list({os.path.realpath(source): Path(source) for source in given}.values())
    listings = []
    for source, collection in zip(sources, _collection_names(sources), strict=True):
        listing = _read(source, class_folders, bad_rows)
        photos = _each_once(_without_placeholders(listing.photos), source)
        if need_labels:
            photos = _labelled(photos, source, listing.hint)
        if not photos:
            raise RiceleafError(f"{source} holds no photos.")
        named = [replace(photo, collection=collection) for photo in photos]
        listings.append(replace(listing, photos=named))
    return joined(listings)


def _read(source: Path, class_folders: bool, bad_rows: list[str] | None) -> Listing:
    suffix = source.suffix.lower()
    if not source.exists():
        raise UsageError(f"There is no folder or table at {source}.")
    if source.is_dir():
        return read_folder(source, class_folders)
    if suffix in PHOTO_SUFFIXES:
        return Listing([ListedPhoto(source, "")])
    if suffix in (".yaml", ".yml"):
        if listing := read_yolo(source.parent, source):
            return listing
        raise RiceleafError(f"{source} lies beside no YOLO `images` and `labels` folders.")
    if suffix == ".json":
        if listing := read_coco(source):
            return listing
        raise RiceleafError(f"{source} is no COCO file. Export the labels as COCO, YOLO or CSV.")
    return read_photo_table(source, bad_rows)


def _without_placeholders(photos: list[ListedPhoto]) -> list[ListedPhoto]:
    counts = Counter(photo.label for photo in photos if photo.label)
    placeholders = {name: count for name, count in counts.items() if means_no_label(name)}
    if placeholders:
        note(f"Took as no label: {some(f'{name!r} ({n})' for name, n in placeholders.items())}.")
    return [
        photo
        if photo.label and photo.label not in placeholders
        else replace(photo, label="", label_source="")
        for photo in photos
    ]


def _each_once(photos: list[ListedPhoto], source: Path) -> list[ListedPhoto]:
    """A table of boxes has a row for each. Rows that disagree stay, and are reported later."""
    once: dict[object, ListedPhoto] = {}
    for photo in photos:
        key = (photo.path, photo.label, photo.given, photo.plot, photo.tie)
        # With no file, one name may stand for several photos, as an iPhone's `image.jpg` does.
        missing = key in once and not os.path.lexists(photo.path)
        once.setdefault(photo.origin if missing else key, photo)
    if repeats := len(photos) - len(once):
        note(f"{repeats} rows of {source} repeat a photo and its label. Each photo counts once.")
    return list(once.values())


def _labelled(photos: list[ListedPhoto], source: Path, hint: str) -> list[ListedPhoto]:
    labelled = [photo for photo in photos if photo.label]
    if not labelled:
        raise RiceleafError(f"{source} has no labelled photos. {hint or _HOW_TO_LABEL}")
    if others := [photo.origin or path_text(photo.path) for photo in photos if not photo.label]:
        note(f"Left out {len(others)} photos with no label, such as {others[0]}.")
    return labelled


def _collection_names(sources: list[Path]) -> list[str]:
    """Each one's own name, with as many of the folders above it as tell it from the others."""
    paths = [Path(os.path.realpath(source)) for source in sources]
    short = [path.name if path.is_dir() else path.stem for path in paths]
    names = []
    for name, path in zip(short, paths, strict=True):
        alike = [other for own, other in zip(short, paths, strict=True) if own == name]
        shared = shared_steps(*(other.parent.parts for other in alike))
        names.append(path_text("/".join(path.parts[shared:]) if alike[1:] else name))
    return names
