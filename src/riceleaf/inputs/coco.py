"""A COCO export: JSON files that list photos, categories, and the boxes that join them."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, ValidationError

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import is_clutter
from riceleaf.dataset.samples import part_named
from riceleaf.inputs.listing import Listing, from_boxes, joined
from riceleaf.inputs.locating import Reference, locate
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


def read_coco_folder(folder: Path) -> Listing | None:
    """What the COCO files in a folder or in its `annotations` list, if it has any.

    Args:
        folder: The folder.
    """
    files = [*sorted(folder.glob("*.json")), *sorted(folder.glob("annotations/*.json"))]
    listings = [read_coco(file) for file in files if file.is_file() and not is_clutter(file)]
    found = [listing for listing in listings if listing]
    return joined(found) if found else None


def read_coco(file: Path) -> Listing | None:
    """List the photos of a COCO file, or return None if it is some other JSON file.

    Args:
        file: The JSON file.
    """
    text = read_text(file)
    if '"categories"' not in text or '"file_name"' not in text:
        return None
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
    found = locate(references, place)
    if references and not any(found):
        raise RiceleafError(f"{file} lists {references[0].written}, which is nowhere near it.")
    classes = {
        path or place.parent / reference.written: boxes[image.id]
        for path, reference, image in zip(found, references, coco.images, strict=True)
    }
    return from_boxes(classes, place.parent, part)
