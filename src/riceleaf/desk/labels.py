"""The labels given on the desk. Their log is `LabelTable`'s, and the store holds a copy."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from riceleaf.desk.models import Models
from riceleaf.desk.store import Store
from riceleaf.labelling.table import LabelTable


class Labels:
    def __init__(self, store: Store, models: Models, table: LabelTable | None) -> None:
        self._store, self._models, self._table = store, models, table
        self._lock = threading.RLock()
        self._copied: Mapping[str, str] = store.labels()

    @contextmanager
    def table(self) -> Iterator[LabelTable]:
        """For one thread at a time, with all that was saved in `labels.csv` meanwhile."""
        with self._lock:
            self._table = self._table or LabelTable(self._store.folder, self._models.base.info)
            try:
                self._table.refresh()
                yield self._table
            finally:
                self._copy(self._table.labels)

    def _copy(self, labels: Mapping[str, str]) -> None:
        if labels is not self._copied:
            files = {file for file, _ in labels.items() ^ self._copied.items()}
            if files:
                self._store.set_labels({file: labels.get(file) for file in files})
            self._copied = labels
