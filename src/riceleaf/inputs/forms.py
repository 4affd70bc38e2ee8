"""KoboToolbox and ODK Central keep a repeated question in a table of its own.

Its rows hold the photos, and point to the submission that holds the plot and the day.
"""

from collections.abc import Sequence
from dataclasses import replace

from riceleaf.core.errors import RiceleafError
from riceleaf.tables.table import Table

# The header that points to a parent's row, and the one that it points to.
_LINKS = {"PARENT_KEY": "KEY", "_parent_index": "_index"}


def with_parents(table: Table, others: Sequence[Table]) -> Table:
    """Add its parent's cells to each row of a repeat. `others` holds the export's other tables."""
    link = next((name for name in _LINKS if name in table.headings), None)
    if link is None or not table.rows:
        return table
    wanted = table.column(table.headings.index(link))
    others = [o for o in others if o is not table and _LINKS[link] in o.headings]
    if "_parent_table_name" in table.headings:  # each of Kobo's sheets counts its rows from 1
        name = table.rows[0][table.headings.index("_parent_table_name")]
        others.sort(key=lambda o: (not o.title.endswith(f"sheet {name!r}"), link in o.headings))
    for other in others:
        places = {
            key: at for at, key in enumerate(other.column(other.headings.index(_LINKS[link])))
        }
        if any(key in places for key in wanted):
            parent = with_parents(other, others)
            added = [at for at, h in enumerate(parent.headings) if h not in table.headings]
            rows = [
                [*row, *(parent.rows[places[key]][at] if key in places else "" for at in added)]
                for row, key in zip(table.rows, wanted, strict=True)
            ]
            headings = [*table.headings, *(parent.headings[at] for at in added)]
            return replace(table, headings=headings, rows=rows)
    raise RiceleafError(
        f"{table.title} holds a form's repeated questions, and the form's main table is missing. "
        "Give the whole export."
    )
