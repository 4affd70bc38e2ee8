"""Finding the photo that a table's row names. The current folder never plays a part."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from riceleaf.core.files import is_clutter, is_photo, path_text
from riceleaf.core.paths import shared_steps
from riceleaf.core.tree import children, find_photos, is_file, is_folder, page_of, stamp
from riceleaf.diseases.names import class_of, name_key
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.observation import Observation, Part, part_named

_PHOTO_FOLDERS = ("images", "image", "img", "imgs", "jpegimages", "photos", "pictures", "dcim")
_TABLE_FOLDERS = ("annotations", "csv", "labels", "lists", "meta", "metadata", "splits", "tables")
_CAMERA_FOLDER = re.compile(r"DCIM|Camera|[1-9]\d\d[A-Z_][A-Z0-9_]{4}")  # as in DCIM/100CANON
_LABEL_STUDIO = re.compile(r"(https?://[^/]+)?/data/((?=upload/)|local-files/\?d=)")
# Label Studio keeps an upload in its project's folder, with eight digits before the name.
_UPLOAD = re.compile(r"(upload|images)/\d+/[0-9a-f]{8}-[^/]+$")


@dataclass(frozen=True)
class Reference:
    """A photo as a table names it, with what else the table says that helps to find it."""

    written: str  # with forward slashes
    origin: str
    folder: str = ""  # the likely name of its folder: its class, or its submission's id
    part: Part | None = None
    has_id: bool = False  # several exports may then each hold a copy of it

    @classmethod
    def of(cls, cell: str, row: Observation, part: Part | None) -> "Reference":
        submission = row.column("meta/rootUuid") or row.column("_uuid") or ""
        folder = submission.removeprefix("uuid:") or row.label
        if served := _LABEL_STUDIO.match(cell):
            cell = f"/{unquote(cell[served.end() :])}"  # from a root that only Label Studio knows
        elif cell.startswith("content://"):  # Android's. An export need not keep its folders
            *_, folder, cell = unquote(cell).split("/")
        elif cell.startswith("file://"):
            cell = unquote(cell)
        return cls(cell.replace("\\", "/"), row.origin, folder, part, bool(row.export))


def is_photo_folder(folder: Path) -> bool:
    """Whether a folder's name says only that it holds photos."""
    return name_key(folder.name).removesuffix(".zip") in _PHOTO_FOLDERS


def is_camera_folder(name: str) -> bool:
    return bool(_CAMERA_FOLDER.fullmatch(name))


def uploaded_key(name: str) -> str:
    """A name as it survives an upload. Servers drop its spaces and signs, and may prefix it."""
    return re.sub(r"^[0-9a-f]{8}-|[^\w.]|_", "", _key(name))


def locate(
    references: Sequence[Reference], table: Path, listing: Listing, media: str = ""
) -> list[Path | None]:
    """The photo of each of a table's references, or None where it is missing.

    Paths start from the table's folder, or from its subfolder `media`. If most lead nowhere from
    there, the photos are looked for below that folder, then next to it, and then in the other
    folders that the user named.
    """
    home = table.parent
    direct = [existing_file(home / media, reference.written) for reference in references]
    # In `media`, a server may have dropped signs from a few of the names.
    if all(direct) or (2 * sum(map(bool, direct)) > len(direct) and not media):
        return direct

    def below(folders: Iterable[Path]) -> Iterator[Path]:
        for folder in filter(is_folder, folders):
            if folder not in listing.searched:
                with suppress(OSError):
                    listing.searched[folder] = list(find_photos(folder))
            yield from listing.searched.get(folder, ())

    # Beside a field book, another named folder may be another site's, with the same file names.
    named = listing.sources if references[0].has_id or len(listing.sources) == 2 else ()
    for photos in (below([home]), _photos_nearby(home, references), below(named)):
        found = _match(references, list(photos), direct, listing)
        searched = [path for path, at in zip(found, direct, strict=True) if path and not at]
        if searched and not references[0].has_id:
            folder = os.path.commonpath([path.parent.absolute() for path in searched])
            listing.say(f"Found the photos of {table} in {folder}.")
        if any(found):
            return found
    return direct


def existing_file(folder: Path, written: str) -> Path | None:
    """The file at exactly this path, under any locale and either spelling of its accents."""
    for form in ("NFC", "NFD"):  # Windows and macOS spell accents differently
        if is_file(path := folder / os.fsdecode(unicodedata.normalize(form, written).encode())):
            return path
    return None


def _match(
    references: Sequence[Reference],
    photos: Sequence[Path],
    direct: Sequence[Path | None],
    listing: Listing,
) -> list[Path | None]:
    by_name, by_upload = defaultdict(list), defaultdict(list)
    for photo in photos:
        by_upload[uploaded_key(photo.name)].append(photo)
        for key in {_key(photo.name), _key(photo.stem)}:
            by_name[key].append(photo)
    chosen = []
    for reference, path in zip(references, direct, strict=True):
        file, page = page_of(Path(_steps(reference)[-1]))
        was_uploaded = reference.has_id or _UPLOAD.search(reference.written)
        named = by_name[_key(file.name)]
        if not named and was_uploaded:
            named = by_upload[uploaded_key(file.name)]
        found = [path] if path else _fitting(reference, named)
        if len(found) > 1 and reference.has_id and len({stamp(one).size for one in found}) == 1:
            found = found[:1]
        if len(found) > 1:
            listing.refuse_row(
                f"{reference.origin}: {reference.written} could be {found[0]} or {found[1]}. "
                "Write the whole path, from the table's own folder."
            )
        if page > 1 and not path:
            found = [Path(f"{photo}#{page}") for photo in found]
        chosen.append(found[0] if len(found) == 1 else None)
    # A row whose photo is missing must not take its namesake from another class's row.
    pairs = list(zip(references, chosen, strict=True))
    taken = {photo for reference, photo in pairs if photo and _in_own_folder(photo, reference)}
    return [
        None if photo in taken and photo and not _in_own_folder(photo, reference) else photo
        for reference, photo in pairs
    ]


def _in_own_folder(photo: Path, reference: Reference) -> bool:
    return class_of(path_text(photo.parent.name)) == class_of(reference.folder)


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
            _in_own_folder(photo, reference),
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
        beside = [path for path in children(home.parent) if path != home and not is_clutter(path)]
    starts, folders = [home.parent], set()
    if name_key(home.name) in _TABLE_FOLDERS:  # its tables describe the folders beside it
        yield from filter(is_photo, beside)
        starts += beside
        folders |= {path for path in beside if is_photo_folder(path) or part_named(path.name)}
    for reference in {Path(one.written).parent: one for one in references}.values():
        *written, _ = _steps(reference)
        if _is_absolute(reference):  # the table and its photos were moved together
            folders |= {path for path in beside if path.name in written}
        elif written:  # with `..`, the table may have been moved alone
            climbs = reference.written.startswith("../")
            folders |= {start.joinpath(*written) for start in (home.parents if climbs else starts)}
    existing = filter(is_folder, sorted(folders))
    yield from {photo: None for folder in existing for photo in find_photos(folder)}


def _is_absolute(reference: Reference) -> bool:
    return bool(re.match(r"/|\w+:/", reference.written))


def _steps(reference: Reference) -> list[str]:
    return [step for step in reference.written.split("/") if step not in ("", ".", "..")] or [""]


def _key(name: str) -> str:
    """Windows ignores case, and spreadsheets rewrite a number such as 007 as 7 or 7.0."""
    name = unicodedata.normalize("NFC", path_text(name)).casefold()
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", name)
