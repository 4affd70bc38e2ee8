"""The list that `diagnose` and `measure` return."""

from typing import Any, Self, SupportsIndex, TypeVar, overload

from riceleaf.tables.table import Table

T = TypeVar("T")
NOTEBOOK_ROWS = 20


class Records(list[T]):
    """A list that stays one of its kind when it is sliced, and shows as a table in a notebook."""

    def preview(self) -> Table:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return type(self)(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        html = self[:NOTEBOOK_ROWS].preview()._repr_html_()
        if len(self) > NOTEBOOK_ROWS:
            html += f"<p>The first {NOTEBOOK_ROWS} of {len(self)}.</p>"
        return html
