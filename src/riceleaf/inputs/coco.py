"""A COCO export: JSON files that list photos, categories, and the boxes that join them."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, ValidationError

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import is_clutter
from riceleaf.core.tree import children, is_file, is_folder
from riceleaf.inputs.labels import from_boxes
from riceleaf.inputs.listing import Listing
from riceleaf.inputs.locating import Reference, locate
from riceleaf.inputs.observation import Observation, part_named
from riceleaf.tables.text import read_text


class _Image(BaseModel):
    id: int | str
    file_name: str


class _Category(BaseModel):
    id: int | str
    name: str


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str


class _Coco(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] = []


def read_coco_folder(folder: Path, listing: Listing) -> list[Observation]:
    """What the COCO files in a folder or in its `annotations` list."""
    paths = [p for f in (folder, folder / "annotations") if is_folder(f) for p in children(f)]
    files = [p for p in paths if p.suffix == ".json" and is_file(p) and not is_clutter(p)]
    return [photo for file in files for photo in read_coco(file, listing)]


def read_coco(file: Path, listing: Listing) -> list[Observation]:
    """The photos of a COCO file, or none if it is some other JSON file."""
    text = read_text(file)
    if '"categories"' not in text or '"file_name"' not in text:
        return []
    try:
        coco = _Coco.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise RiceleafError(f"{file} cannot be read as COCO: {cause}.") from error
    names = {category.id: category.name for category in coco.categories}
    boxes = defaultdict(set)
    for box in coco.annotations:
        if box.category_id not in names:
            raise RiceleafError(f"{file} has boxes of an unlisted category, {box.category_id!r}.")
        boxes[box.image_id].add(names[box.category_id])
    part = next(filter(None, map(part_named, file.stem.split("_"))), None)  # instances_val2017
    references = [
        Reference(image.file_name.replace("\\", "/"), str(file), part=part) for image in coco.images
    ]
    # The photos of `annotations/*.json` lie in or below the folder above.
    place = file.parent if file.parent.name == "annotations" else file
    found = locate(references, place, listing)
    if references and not any(found):
        raise RiceleafError(f"{file} lists {references[0].written}, which is nowhere near it.")
    classes = {
        path or place.parent / reference.written: boxes[image.id]
        for path, reference, image in zip(found, references, coco.images, strict=True)
    }
    return from_boxes(classes, place.parent, part, listing)
