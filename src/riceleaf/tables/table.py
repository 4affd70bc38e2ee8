"""A table, as it is read from a file, and as it is shown as HTML, CSV, LaTeX or plain text."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import write_text
from riceleaf.core.progress import printable
from riceleaf.diseases.names import name_key
from riceleaf.tables.estimate import Estimate
from riceleaf.tables.writing import FOR_EXCEL, write_csv

Cell = str | int | float | Estimate | None

_WESTERN = re.compile("[À-ÏÑ-ÖØ-Üß-ïñ-öø-üœŒ\xa0]")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*`'"}  # these join with what stands before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"–": "--", "−": "$-$", "°": r"\textdegree{}"}  # noqa: RUF001
)


class Origin(NamedTuple):
    """What is known of a table that was read from a file."""

    path: Path = Path()
    lines: Sequence[int] = ()  # of each row
    broken: Sequence[str] = ()  # a sentence on each row that could not be split into its cells
    # By column, the first cell that a workbook holds as a date or a number, and may show otherwise.
    converted: Mapping[int, str] = {}
    is_unicode: bool = True
    sheet: str = ""


class Row(NamedTuple):
    origin: str  # the file and line, for messages
    cells: dict[str, str]  # by the `name_key` of the heading


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of cells under headings, which may be blank or repeated."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    formats: Mapping[str, str] = field(default_factory=dict)  # of floats by heading; else `.3f`
    source: Origin = field(default_factory=Origin)

    @property
    def keys(self) -> list[str]:
        """The headings, without their case and spacing."""
        return [name_key(heading) for heading in self.headings]

    def column(self, at: int) -> list[str]:
        """The cells of a column that was read from a file."""
        return [str(row[at]) for row in self.rows]

    def origin(self, row: int) -> str:
        return f"{self.title}, line {self.source.lines[row]}"

    def refuse_garbled(self, at: int) -> None:
        """Stop before names in another code page, such as a Chinese or Thai one, become classes."""
        for row, cell in enumerate(() if self.source.is_unicode else self.column(at)):
            # A word of a Western language has few accents, and none of these letters.
            foreign = [sign for sign in cell if not sign.isascii() and sign not in "–—‘’“”"]  # noqa: RUF001
            if 2 * len(foreign) > len(cell) or not all(map(_WESTERN.match, foreign)):
                raise RiceleafError(
                    f"{self.origin(row)}: the file is not Unicode, and {cell!r} looks garbled. "
                    "Save it as CSV UTF-8, or as .xlsx."
                )

    def keyed_rows(self) -> Iterator[Row]:
        keys = self.keys
        for at, row in enumerate(self.rows):
            yield Row(self.origin(at), dict(zip(keys, map(str, row), strict=True)))

    def text(self) -> str:
        """For a terminal: a name at the left of each row, then its figures."""
        rows = [list(map(printable, row)) for row in self.text_rows()]
        first, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
        lines = [self.title]
        for name, *figures in rows:
            padded = (" " * (w - cell_len(f)) + f for f, w in zip(figures, widths, strict=True))
            lines.append("  ".join([set_cell_size(name, first), *padded]))
        return "\n".join(lines)

    def text_rows(self) -> list[list[str]]:
        """The headings and the rows, rounded for reading."""
        rows = [list(map(self._text, self.headings, row)) for row in self.rows]
        return [list(self.headings), *rows]

    def flat_rows(self) -> list[list[object]]:
        """The headings and the rows, unrounded. An interval's ends get columns of their own."""
        wide = [any(isinstance(c, Estimate) for c in cells) for cells in self._columns()]

        def flat(row: Sequence[Cell]) -> Iterator[object]:
            for cell, has_interval in zip(row, wide, strict=True):
                if isinstance(cell, Estimate):
                    yield from (cell.value, cell.low, cell.high)
                else:
                    yield from (cell, None, None) if has_interval else (cell,)

        headings: list[object] = [
            heading + end
            for heading, has_interval in zip(self.headings, wide, strict=True)
            for end in (("", " low", " high") if has_interval else ("",))
        ]
        return [headings, *(list(flat(row)) for row in self.rows)]

    def records(self) -> list[dict[object, object]]:
        """The rows of the CSV file, ready for `pandas.DataFrame`."""
        headings, *rows = self.flat_rows()
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def latex(self) -> str:
        """A `tabular` that needs no package."""

        def cell(heading: str, value: Cell) -> str:
            text = self._text(heading, value)
            if isinstance(value, str):
                text = re.sub("-(?=-)", "-\0", printable(text))  # two hyphens would make a dash
                return text.translate(_LATEX).replace("\0", "{}")
            return text.replace("-", "$-$").replace("–", "--").replace("%", r"\%")

        head, *body = (
            " & ".join(map(cell, self.headings, row)) + r" \\"
            for row in (self.headings, *self.rows)
        )
        columns = "".join("l" if is_text else "r" for is_text in self._text_columns())
        lines = [r"\hline", head, r"\hline", *body, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}", ""])

    def write(self, stem: Path) -> None:
        """Write `stem.csv` and `stem.tex`."""
        stem.parent.mkdir(exist_ok=True)
        write_csv(stem.with_suffix(".csv"), self.flat_rows(), FOR_EXCEL)
        write_text(stem.with_suffix(".tex"), f"% {self.title}\n{self.latex()}")

    def __html__(self) -> str:
        """For Jinja, which takes it as safe."""
        kinds = ["" if is_text else ' class="figure"' for is_text in self._text_columns()]

        def line(tag: str, row: Sequence[str]) -> str:
            cells = zip(kinds, map(html.escape, row), strict=True)
            return f"<tr>{''.join(f'<{tag}{kind}>{text}</{tag}>' for kind, text in cells)}</tr>\n"

        head, *rows = self.text_rows()
        body = "".join(line("td", row) for row in rows)
        return f"<table><thead>{line('th', head)}</thead><tbody>{body}</tbody></table>"

    def _repr_html_(self) -> str:
        # The class keeps a notebook from reading a name between dollar signs as mathematics.
        title = f"<p><b>{html.escape(self.title)}</b></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{self.__html__()}</div>'

    def __repr__(self) -> str:
        return f"<Table: {self.title}, {len(self.rows)} rows>"

    def _columns(self) -> list[list[Cell]]:
        return [[row[k] for row in self.rows] for k in range(len(self.headings))]

    def _text_columns(self) -> list[bool]:
        return [any(isinstance(cell, str) for cell in cells) for cells in self._columns()]

    def _text(self, heading: str, cell: Cell) -> str:
        if isinstance(cell, int) and not isinstance(cell, bool):
            return f"{cell:,}"
        if isinstance(cell, float):
            return format(cell, self.formats.get(heading, ".3f"))
        return "–" if cell is None else str(cell)
