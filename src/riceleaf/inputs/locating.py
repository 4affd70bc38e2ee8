"""Finding the photo that a table's row names. The current folder never plays a part."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from riceleaf.core.files import PHOTO_SUFFIXES, find_photos, is_clutter, path_text
from riceleaf.core.paths import shared_steps
from riceleaf.core.progress import note
from riceleaf.dataset.samples import Part, part_named
from riceleaf.diseases.names import class_key, name_key, rice_class
from riceleaf.tables.reading import refuse_row

_PHOTO_FOLDERS = ("images", "image", "img", "imgs", "jpegimages", "photos", "pictures", "dcim")
_TABLE_FOLDERS = ("annotations", "csv", "labels", "lists", "meta", "metadata", "splits", "tables")
# Label Studio keeps an upload in its project's folder, with eight digits before the name.
_UPLOAD = re.compile(r"(upload|images)/\d+/[0-9a-f]{8}-(?P<original>[^/]+)$")


@dataclass(frozen=True)
class Reference:
    """A photo as a table names it, with what else the table says that helps to find it."""

    written: str  # with forward slashes
    origin: str
    label: str = ""
    part: Part | None = None


def is_photo_folder(folder: Path) -> bool:
    """Whether a folder's name says only that it holds photos.

    Args:
        folder: The folder.
    """
    return name_key(folder.name) in _PHOTO_FOLDERS


def locate(
    references: Sequence[Reference], table: Path, bad_rows: list[str] | None = None
) -> list[Path | None]:
    """Each reference's photo, or None where it is missing.

    Paths start from the table's folder. If most lead nowhere from there, the photos are looked for
    below that folder, and only if none is there, next to it.

    Args:
        references: All those of one table.
        table: The file that holds them.
        bad_rows: If given, a reference that fits two photos gets neither, and is named here.
    """
    home = table.parent
    direct = [existing_file(home, reference.written) for reference in references]
    if 2 * sum(map(bool, direct)) > len(direct) or not references:
        return direct
    for photos in (find_photos(home), _photos_nearby(home, references)):
        found = _match(references, list(photos), direct, bad_rows)
        if any(found):
            if searched := [
                path for path, at in zip(found, direct, strict=True) if path and not at
            ]:
                folder = os.path.commonpath([path.parent for path in searched]) or home
                note(f"Found the photos of {table} in {folder}.")
            return found
    return direct


def existing_file(folder: Path, written: str) -> Path | None:
    """The file at exactly this path, under any locale and either spelling of its accents.

    Args:
        folder: Where the path starts.
        written: The path as a table holds it.
    """
    for form in ("NFC", "NFD"):  # Windows and macOS spell accents differently
        path = folder / os.fsdecode(unicodedata.normalize(form, written).encode())
        if os.path.isfile(path):  # noqa: PTH113 (pathlib raises on overlong names)
            return path
    return None


def _match(
    references: Sequence[Reference],
    photos: Sequence[Path],
    direct: Sequence[Path | None],
    bad_rows: list[str] | None,
) -> list[Path | None]:
    by_name = defaultdict(list)
    for photo in photos:
        for key in {_key(photo.name), _key(photo.stem)}:
            by_name[key].append(photo)
    chosen = []
    for reference, path in zip(references, direct, strict=True):
        named = by_name[_key(_steps(reference)[-1])]
        if not named and (upload := _UPLOAD.search(reference.written)):
            named = by_name[_key(upload["original"])]
        found = [path] if path else _fitting(reference, named)
        if len(found) > 1:
            refuse_row(
                f"{reference.origin}: {reference.written} could be {found[0]} or {found[1]}. "
                "Write the whole path, from the table's own folder.",
                bad_rows,
            )
        chosen.append(found[0] if len(found) == 1 else None)
    # A row whose photo is missing must not take its namesake from another class's row.
    pairs = list(zip(references, chosen, strict=True))
    taken = {photo for reference, photo in pairs if photo and _in_class_folder(photo, reference)}
    return [
        None if photo in taken and photo and not _in_class_folder(photo, reference) else photo
        for reference, photo in pairs
    ]


def _in_class_folder(photo: Path, reference: Reference) -> bool:
    folder, label = path_text(photo.parent.name), reference.label
    return (rice_class(folder) or class_key(folder)) == (rice_class(label) or class_key(label))


def _fitting(reference: Reference, photos: list[Path]) -> list[Path]:
    """Of the photos with the right name, those whose folders agree best with the row."""
    *folders, name = _steps(reference)
    wanted = [_key(folder) for folder in reversed(folders)]
    # A path from another machine need only end in the same folder.
    needed = min(len(wanted), 1) if _is_absolute(reference) else len(wanted)
    if _UPLOAD.search(reference.written):  # its folders are the server's
        needed = 0

    def fit(photo: Path) -> tuple[int, bool, bool, bool, bool]:
        above = [path_text(folder) for folder in reversed(photo.parent.parts)]
        return (
            shared_steps(wanted, map(_key, above)),
            _in_class_folder(photo, reference),
            reference.part is not None and reference.part in map(part_named, above[:3]),
            name in (photo.name, photo.stem),
            is_photo_folder(photo.parent),  # rather than `masks` or `thumbnails`
        )

    fits = {photo: fit(photo) for photo in photos}
    best = max(fits.values(), default=(0,))
    return [photo for photo in photos if fits[photo] == best and best[0] >= needed]


def _photos_nearby(home: Path, references: Sequence[Reference]) -> Iterator[Path]:
    """Photos outside the table's folder, but only where its paths or its folder's name point.

    Any other folder may be another site's, whose camera gave the same names.
    """
    home = Path(os.path.realpath(home))
    beside = []
    with suppress(OSError):
        beside = [p for p in sorted(home.parent.iterdir()) if p != home and not is_clutter(p)]
    starts, folders = [home.parent], set()
    if name_key(home.name) in _TABLE_FOLDERS:  # its tables describe the folders beside it
        yield from (path for path in beside if path.suffix.lower() in PHOTO_SUFFIXES)
        starts += beside
        folders |= {path for path in beside if is_photo_folder(path) or part_named(path.name)}
    for reference in {Path(one.written).parent: one for one in references}.values():
        *written, _ = _steps(reference)
        if _is_absolute(reference):  # the table and its photos were moved together
            folders |= {path for path in beside if path.name in written}
        elif written:  # with `..`, the table may have been moved alone
            climbs = reference.written.startswith("../")
            folders |= {start.joinpath(*written) for start in (home.parents if climbs else starts)}
    existing = [folder for folder in sorted(folders) if os.path.isdir(folder)]  # noqa: PTH112
    yield from {photo: None for folder in existing for photo in find_photos(folder)}


def _is_absolute(reference: Reference) -> bool:
    return bool(re.match(r"/|\w+:/", reference.written))


def _steps(reference: Reference) -> list[str]:
    return [step for step in reference.written.split("/") if step not in ("", ".", "..")] or [""]


def _key(name: str) -> str:
    """Windows ignores case, and spreadsheets rewrite a number such as 007 as 7 or 7.0."""
    name = unicodedata.normalize("NFC", path_text(name)).casefold()
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", name)
