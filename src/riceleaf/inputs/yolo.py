"""A YOLO export: a text file of boxes or outlines for each photo, and a list of class names."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import is_clutter, is_photo
from riceleaf.core.tree import children, find_files, is_file, is_folder
from riceleaf.inputs.labels import from_boxes
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.locating import uploaded_key
from riceleaf.inputs.observation import Observation, Part, grouped, part_named
from riceleaf.tables.text import read_text

_NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels", "labels/classes.txt")


def read_yolo(
    folder: Path, listing: Listing, settings_file: Path | None = None
) -> list[Observation]:
    """The photos of a YOLO export, or none if the folder is no such export."""
    settings = _settings(folder, settings_file)
    names = _class_names(folder, settings)
    if not names and not (is_folder(folder / "images") and is_folder(folder / "labels")):
        return []
    found = list(find_files(folder, listing.pass_over))
    texts = grouped((f for f in found if f.suffix == ".txt"), lambda f: uploaded_key(f.stem))
    files = {
        p: _boxes_file(p, texts.get(uploaded_key(p.stem), [])) for p in filter(is_photo, found)
    }
    if not any(files.values()):
        return []
    above = folder.absolute().parent  # where the names are, if this is one part of an export
    if not (names := names or _class_names(above, _settings(above, None))):
        raise RiceleafError(
            f"{folder} looks like a YOLO export, but no data.yaml or classes.txt at its top names "
            "the classes."
        )
    classes = {photo: _classes_in(file, names) if file else set() for photo, file in files.items()}
    photos = from_boxes(classes, folder, None, listing)
    parts = dict(_stated_parts(settings, folder, list(files)))
    if not parts:
        return photos
    stated = set(parts.values())
    for photo in photos:
        # A folder such as `test` keeps its part if the settings say nothing of that part.
        photo.given = parts.get(photo.path) or (None if photo.given in stated else photo.given)
    others = [photo.path for photo in photos if not photo.given]
    listing.leave_out(others, "photo", "that the YAML file does not list")
    return [photo for photo in photos if photo.given]


def _settings(folder: Path, named: Path | None) -> dict[str, Any]:
    """The content of `data.yaml`, or of another YAML file that names the classes."""
    found = [p for p in children(folder) if p.suffix in (".yaml", ".yml") and not is_clutter(p)]
    for path in [named] if named else found:
        import yaml  # slow to import, and few folders need it

        try:
            # This loader leaves every value as text, so that a class `no` is not `False`.
            content = yaml.load(read_text(path), yaml.BaseLoader)
        except yaml.YAMLError as error:
            if named or path.stem in ("data", "dataset"):
                raise RiceleafError(f"{path} cannot be read as YAML: {error}") from error
            continue
        if isinstance(content, dict) and isinstance(content.get("names"), list | dict):
            return content
    return {}


def _class_names(folder: Path, settings: Mapping[str, Any]) -> dict[str, str]:
    """Each class's name, by its number as text."""
    names = settings.get("names")
    if not names:
        lists = (read_text(folder / name) for name in _NAME_LISTS if is_file(folder / name))
        # A script on Windows may end each line with \r\r\n, which must not shift the numbers.
        names = next(lists, "").replace("\r\r\n", "\n").strip().splitlines()
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(number): name.strip() for number, name in pairs if isinstance(name, str)}


def _stated_parts(
    settings: Mapping[str, Any], folder: Path, photos: Sequence[Path]
) -> Iterator[tuple[Path, Part]]:
    """The settings name each part's folders, or its lists of photos.

    Their paths start from some other machine's folder, so the longest ending that exists counts.
    """

    def place(written: str) -> Path | None:
        steps = [step for step in written.strip().replace("\\", "/").split("/") if step.strip(".")]
        endings = (folder.joinpath(*steps[at:]) for at in range(len(steps)))
        return next((path for path in endings if is_folder(path) or is_file(path)), None)

    parts: dict[Path, Part] = {}
    # Where two parts name the same place, training comes last, and so wins.
    for key in sorted(settings, key=lambda key: part_named(key) == "train"):
        if part := part_named(key):
            entries = settings[key] if isinstance(settings[key], list) else [settings[key]]
            for path in filter(None, (place(str(entry)) for entry in entries)):
                lines = read_text(path).splitlines() if is_file(path) else []
                parts |= dict.fromkeys([path, *filter(None, map(place, lines))], part)
    for photo in photos:
        if nearest := next(filter(parts.__contains__, (photo, *photo.parents)), None):
            yield photo, parts[nearest]


def _boxes_file(photo: Path, namesakes: Sequence[Path]) -> Path | None:
    """It lies under `labels` as the photo does under `images`, or else beside the photo."""

    def place(path: Path) -> list[str]:
        return ["images" if step == "labels" else step for step in path.parent.parts]

    fitting = [file for file in namesakes if place(file) == place(photo)]
    fitting = [file for file in fitting if file.stem == photo.stem][-1:] or fitting
    if len(fitting) > 1:
        raise RiceleafError(
            f"The boxes of {photo} could be {fitting[0]} or {fitting[1]}. Keep one."
        )
    # Without Label Studio's prefix, a name that only looks alike is another photo's.
    is_own = fitting and (fitting[0].stem == photo.stem or fitting[0].stem[8:9] == "-")
    return fitting[0] if is_own else None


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
