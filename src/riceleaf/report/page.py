"""Filling a template, with every picture inside the page."""

import base64
import io
from pathlib import Path

import jinja2

from riceleaf.diseases.names import in_words
from riceleaf.files import path_text, write_text
from riceleaf.photos import read_photo

_THUMBNAIL_SIDE = 280


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def thumbnail(path: Path, side: int = _THUMBNAIL_SIDE) -> str:
    """A small copy of a photo, without its metadata."""
    image, stream = read_photo(path, side).image, io.BytesIO()
    image.thumbnail((side, side))
    image.save(stream, "JPEG", quality=80)
    return data_url(stream.getvalue(), "image/jpeg")


def short_path(path: Path) -> str:
    """Enough to find the photo, and not the user's home folder: reports get passed on."""
    return path_text(Path(path.parent.name, path.name).as_posix())


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("riceleaf.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(thumbnail=thumbnail, short_path=short_path, in_words=in_words)


def write_page(path: Path, template: str, **context: object) -> None:
    write_text(path, _templates.get_template(template).render(context))
