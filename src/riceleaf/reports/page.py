"""A report: one page with every picture inside it, and its charts and tables as files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from riceleaf.core.files import path_text, write_text
from riceleaf.core.progress import counted
from riceleaf.diseases.names import in_words
from riceleaf.photos import read_photo
from riceleaf.reports.charts import inline
from riceleaf.tables.table import Table

_THUMBNAIL_SIDE = 280


def thumbnail(path: Path, side: int = _THUMBNAIL_SIDE) -> str:
    return read_photo(path, side).preview(side, quality=80)


def short_path(path: Path) -> str:
    """Enough to find the photo, and not the user's home folder: reports get passed on."""
    return path_text(Path(path.parent.name, path.name).as_posix())


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("riceleaf", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(thumbnail=thumbnail, short_path=short_path, in_words=in_words)
_templates.globals["counted"] = counted


def write_page(path: Path, template: str, **context: object) -> None:
    write_text(path, _templates.get_template(template).render(context))


def figure_files(charts: Iterable[str], tables: Iterable[str]) -> list[str]:
    """The files that `write_figures` makes for these names. Any others there are the user's."""
    return [
        *(f"charts/{name}.svg" for name in charts),
        *(f"tables/{name}{ending}" for name in tables for ending in (".csv", ".tex")),
    ]


def write_figures(
    folder: Path, charts: Iterable[tuple[str, Figure]], tables: Mapping[str, Table]
) -> dict[str, str]:
    """Write each chart as SVG and each table as CSV and LaTeX. Return the charts as data URLs."""
    for name, table in tables.items():
        table.write(folder / "tables" / name)
    return {name: inline(figure, folder / "charts" / f"{name}.svg") for name, figure in charts}
