"""A collection in a folder: a folder per class, perhaps under a split, or a tool's export."""

import re
from dataclasses import replace
from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import (
    PHOTO_SUFFIXES,
    find_photos,
    holds_only_results,
    is_clutter,
    is_own_picture,
    path_text,
)
from riceleaf.core.progress import note
from riceleaf.dataset.samples import ListedPhoto, Part, part_named
from riceleaf.diseases.names import class_key, means_no_label, name_key, rice_class, rice_problem
from riceleaf.inputs.coco import read_coco_folder
from riceleaf.inputs.listing import Listing, joined, some
from riceleaf.inputs.locating import is_photo_folder
from riceleaf.inputs.photo_table import read_label_tables, read_page_export
from riceleaf.inputs.yolo import read_yolo

_ANNOTATION_FOLDERS = ("annotations", "labels", "masks")
_TABLES = (".csv", ".xlsx", ".json")
_CAMERA_FOLDER = re.compile(r"[1-9]\d\d[A-Z0-9_]{5}|Camera")  # as in DCIM/100CANON


def read_folder(folder: Path, class_folders: bool = True) -> Listing:
    """List every photo below a folder.

    Args:
        folder: The collection.
        class_folders: Whether its subfolders are classes.
    """
    if class_folders:
        return _read(folder, None)
    return _with_other_photos(read_page_export(folder) or Listing([]), folder, None)


def _read(folder: Path, given: Part | None) -> Listing:
    children = _subfolders(folder)
    has_classes = sum(not _is_layout(child) for child in children) > 1
    exported = read_page_export(folder) or read_yolo(folder)
    if exported := exported or (None if has_classes else read_coco_folder(folder)):
        return _with_other_photos(exported, folder, given)
    listing = _read_subfolders(folder, children, given)
    if not listing.has_labels and (tables := read_label_tables(folder)):
        return _with_other_photos(tables, folder, given)
    loose = [ListedPhoto(path, "", given) for path in _loose_photos(folder)]
    others = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in _TABLES]
    hint = f"If {others[0]} holds the labels, name that file instead." if others else ""
    return joined([listing, Listing(loose, hint=hint)])


def _with_other_photos(listing: Listing, folder: Path, given: Part | None) -> Listing:
    """Add the photos that a folder's own table does not name, without labels."""
    named = {photo.path for photo in listing.photos}
    others = [ListedPhoto(path, "") for path in find_photos(folder) if path not in named]
    photos = [replace(photo, given=photo.given or given) for photo in [*listing.photos, *others]]
    return replace(listing, photos=photos)


def _read_subfolders(folder: Path, children: list[Path], given: Part | None) -> Listing:
    annotations = [child for child in children if name_key(child.name) in _ANNOTATION_FOLDERS]
    if annotations and any(map(is_photo_folder, children)):
        note(f"Ignored {some(annotations)}.")
        children = [child for child in children if child not in annotations]
    unlabelled = [child for child in children if _has_no_label(child)]
    children = [child for child in children if child not in unlabelled]
    if len(children) == 1 and _is_wrapper(children[0]):
        labelled = _read(children[0], part_named(children[0].name) or given)
    elif any(part_named(child.name) for child in children):
        labelled = _read_split(children)
    else:
        labelled = _read_classes(folder, children, given)
    others = [
        # A name such as `Unlabeled` passes for a label here, so that its dropping is reported.
        ListedPhoto(path, path_text(child.name) if means_no_label(child.name) else "", given)
        for child in unlabelled
        for path in find_photos(child)
    ]
    return joined([labelled, Listing(others)])


def _read_split(children: list[Path]) -> Listing:
    parts = {child: part for child in children if (part := part_named(child.name))}
    for other in children:
        if other not in parts and any(find_photos(other)):
            raise RiceleafError(
                f"{other} lies beside the split folder {next(iter(parts)).name}/, so it is unclear "
                "where its photos belong. Move it into train/, val/ or test/, or out of the way."
            )
    return joined([_read(folder, part) for folder, part in parts.items()])


def _read_classes(folder: Path, children: list[Path], given: Part | None) -> Listing:
    classes = {_class_of(child.name) for child in children}
    photos, empty = [], set()
    for child in children:
        below = {path: path.relative_to(child).parts[:-1] for path in find_photos(child)}
        inner = {name: path for path, names in below.items() for name in names}
        _refuse_other_classes(folder, child, inner, classes)
        if not below:
            empty.add(path_text(child.name))
        for path, names in below.items():
            label = next(filter(means_no_label, names), child.name)
            part = given or (part_named(names[0]) if names else None)
            photos.append(ListedPhoto(path, path_text(label), part, label_source="folder"))
    return Listing(photos, frozenset(empty))


def _refuse_other_classes(
    folder: Path, child: Path, inner: dict[str, Path], classes: set[str]
) -> None:
    """`inner` holds the name of each folder below the class folder `child`, and a photo in it."""
    for name, photo in inner.items():
        if rice_class(name) and not rice_problem(child.name):
            # Taking collections for classes would train a model that tells collectors apart.
            raise RiceleafError(
                f"{folder} seems to hold collections, not classes: {child.name}/ has the class "
                f"folder {name}/. Name each collection by itself, as in {folder / '*'}."
            )
        other = _class_of(name)
        # Numbered classes often have numbered subfolders, one for each plant.
        is_class = rice_problem(name) or (other in classes and not other.isdigit())
        if is_class and other != _class_of(child.name):
            raise RiceleafError(
                f"It is unclear whether {photo} is {child.name!r} or {name!r}. Move {name}/ up "
                f"beside {child.name}/ if it is a class, or rename it."
            )


def _class_of(name: str) -> str:
    return rice_problem(name) or class_key(name)


def _is_layout(folder: Path) -> bool:
    """Whether its name is one that exports use, and so no class."""
    named = name_key(folder.name) in _ANNOTATION_FOLDERS or part_named(folder.name)
    return bool(named) or is_photo_folder(folder)


def _has_no_label(folder: Path) -> bool:
    if rice_class(folder.name):
        return False
    pile = is_photo_folder(folder) and not _subfolders(folder)
    return pile or means_no_label(folder.name) or bool(_CAMERA_FOLDER.fullmatch(folder.name))


def _is_wrapper(folder: Path) -> bool:
    """Whether an only subfolder is what unzipping left, rather than the only class."""
    if rice_problem(folder.name):
        return False
    holds_table = any(path.suffix.lower() in _TABLES for path in folder.iterdir())
    return bool(holds_table or _subfolders(folder) or part_named(folder.name))


def _subfolders(folder: Path) -> list[Path]:
    above = {folder.resolve(), *folder.resolve().parents}
    found = []
    for path in sorted(folder.iterdir()):
        try:
            if not path.is_dir() or path.resolve() in above:
                continue
            if not is_clutter(path):
                next(path.iterdir(), None)
                found += [] if holds_only_results(path) else [path]
            elif not path.name.startswith("."):
                note(f"Ignored {path}, a system folder.")
        except OSError as error:
            note(f"Left out {path}, which cannot be listed: {error.strerror}.")
    return found


def _loose_photos(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.iterdir() if not is_own_picture(path.name))
    return [p for p in paths if p.suffix.lower() in PHOTO_SUFFIXES and not is_clutter(p)]
