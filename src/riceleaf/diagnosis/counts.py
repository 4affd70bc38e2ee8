"""How many photos of each folder got which answer."""

from collections import Counter, defaultdict
from pathlib import PurePath

from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.tables.table import Cell, Table

_UNDECIDED = ("unsure", "not_rice", "unreadable")


class Counts:
    """Only a diagnosed photo counts for a class. `unsure` stands apart, whatever it leans to.

    `diseased` overlaps the other columns: it counts the sick leaves, with a known cause or not.
    """

    def __init__(self) -> None:
        self._folders: defaultdict[str, Counter[tuple[str, str | None]]] = defaultdict(Counter)
        self._diseased: Counter[str] = Counter()
        self.verdicts: Counter[str] = Counter()

    def add(self, diagnosis: Diagnosis) -> None:
        folder = str(PurePath(diagnosis.path or "").parent)
        self._folders[folder][diagnosis.verdict, diagnosis.label] += 1
        self._diseased[folder] += bool(diagnosis.diseased)
        self.verdicts[diagnosis.verdict] += 1

    def table(self) -> Table:
        labels = sorted({k for counts in self._folders.values() for _, k in counts if k})
        columns = [*(("diagnosed", k) for k in labels), *((v, None) for v in _UNDECIDED)]
        diseased = "diseased_in_all" if "diseased" in labels else "diseased"
        rows: list[tuple[Cell, ...]] = [
            (
                folder,
                counts.total(),
                *(counts[column] for column in columns),
                self._diseased[folder],
            )
            for folder, counts in self._folders.items()
        ]
        return Table("Counts of photos", ("folder", "photos", *labels, *_UNDECIDED, diseased), rows)
