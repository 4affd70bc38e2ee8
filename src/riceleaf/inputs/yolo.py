"""A YOLO export: a text file of boxes or outlines for each photo, and a list of class names."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import find_photos, is_clutter
from riceleaf.inputs.listing import Listing, from_boxes
from riceleaf.tables.text import read_text

_NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels", "labels/classes.txt")


def read_yolo(folder: Path, settings: Path | None = None) -> Listing | None:
    """List a YOLO export, or return None if the folder is none.

    Args:
        folder: The export's top folder.
        settings: Its `data.yaml`, if the user named one.
    """
    names = _class_names(folder, settings)
    laid_out = (folder / "images").is_dir() and any((folder / "labels").rglob("*.txt"))
    if not names and not laid_out:
        return None
    if not (names := names or _class_names(folder / "..", None)):  # one part of an export
        raise RiceleafError(
            f"{folder} looks like a YOLO export, but no data.yaml or classes.txt at its top names "
            "the classes."
        )
    files = {photo: _boxes_file(photo, folder) for photo in find_photos(folder)}
    if not any(files.values()):
        return None
    classes = {photo: _classes_in(file, names) if file else set() for photo, file in files.items()}
    return from_boxes(classes, folder, None)


def _class_names(folder: Path, settings: Path | None) -> dict[str, str]:
    """Each class's name, by its number as text."""
    found = [path for path in sorted(folder.glob("*.y*ml")) if not is_clutter(path)]
    for path in [settings] if settings else found:
        try:
            # This loader leaves every value as text, so that a class `no` is not `False`.
            content = yaml.load(read_text(path), yaml.BaseLoader)
        except yaml.YAMLError as error:
            if settings or path.stem in ("data", "dataset"):
                raise RiceleafError(f"{path} cannot be read as YAML: {error}") from error
            continue
        names = content.get("names") if isinstance(content, dict) else None
        if isinstance(names, list | dict):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {str(number): name for number, name in pairs if isinstance(name, str)}
    for path in (folder / name for name in _NAME_LISTS):
        if path.is_file():
            lines = read_text(path).strip().splitlines()
            return {str(number): line.strip() for number, line in enumerate(lines)}
    return {}


def _boxes_file(photo: Path, folder: Path) -> Path | None:
    """It lies under `labels` as the photo does under `images`, or else beside the photo."""
    steps = photo.relative_to(folder).with_suffix(".txt").parts
    mirrored = ["labels" if step == "images" else step for step in steps]
    return next(filter(Path.is_file, (folder.joinpath(*way) for way in (mirrored, steps))), None)


def _classes_in(file: Path, names: Mapping[str, str]) -> set[str]:
    classes = set()
    for line, text in enumerate(read_text(file).splitlines(), 1):
        for number in text.split()[:1]:
            if (name := names.get(number.partition(".")[0])) is None:
                raise RiceleafError(
                    f"{file}, line {line}: {number!r} is not the number of one of the "
                    f"{len(names)} classes."
                )
            classes.add(name)
    return classes
