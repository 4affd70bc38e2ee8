"""Scores laid out as tables."""

from collections.abc import Mapping, Sequence

from riceleaf.diseases.names import in_words
from riceleaf.evaluation.assessment import Assessment
from riceleaf.evaluation.curves import Area, Areas, Coverage
from riceleaf.evaluation.scores import Scores
from riceleaf.tables.table import Cell, Table

_COUNTS = ("Photos", "Distinct")
OVERALL = ("Accuracy", "Balanced accuracy", "Macro-F1")


def stacked(heading: str, parts: Mapping[str, Table], title: str = "") -> Table:
    """Tables with the same headings as one, whose first column names the part."""
    first = next(iter(parts.values()), Table("", (), ()))
    rows = [(name, *row) for name, table in parts.items() for row in table.rows]
    return Table(title or first.title, (heading, *first.headings), rows)


def assessments(title: str, heading: str, rows: Mapping[str, Assessment]) -> Table:
    return Table(
        title,
        (heading, *_COUNTS, *OVERALL, "Loss"),
        [
            (name, s.photos, s.groups, s.accuracy, s.balanced_accuracy, s.macro_f1, s.loss)
            for name, s in rows.items()
        ],
    )


def classes(scores: Scores, before: Scores | None = None) -> Table:
    def row(label: str) -> list[Cell]:
        s = scores.per_class[label]
        earlier = [before.per_class[label].recall] if before else []
        return [in_words(label), s.photos, s.groups, s.precision, *earlier, s.recall, s.f1]

    earlier = ["Recall before"] if before else []
    headings = ("Class", *_COUNTS, "Precision", *earlier, "Recall", "F1")
    return Table("Scores of each class", headings, list(map(row, scores.per_class)))


def areas(found: Areas | None) -> Table:
    def row(name: str, area: Area) -> list[Cell]:
        return [name, area.photos, area.groups, area.roc_auc, area.average_precision]

    named = [*found.per_class.items(), ("Mean of classes", found.macro)] if found else []
    return Table(
        "Areas under the curves, each class against the rest",
        ("Class", *_COUNTS, "ROC AUC", "Average precision"),
        [row(in_words(name), area) for name, area in named],
    )


def confusion(scores: Scores, labels: Sequence[str]) -> Table:
    def row(label: str) -> list[Cell]:
        counts = dict(zip(scores.labels, scores.confusion[scores.labels.index(label)], strict=True))
        return [in_words(label), *(counts.get(predicted, 0) for predicted in labels)]

    headings = ("True class", *map(in_words, labels))
    title = "Confusion matrix, with a column for each predicted class"
    return Table(title, headings, list(map(row, scores.per_class)))


def coverage(levels: Sequence[Coverage]) -> Table:
    def rule(level: float | None) -> str:
        if level is None:
            return "The model's own verdicts"
        return f"Confidence from {level}" if level else "Every photo"

    return Table(
        "Share answered against share right",
        ("Answering", *_COUNTS, "Share answered", "Share right"),
        [(rule(c.min_confidence), c.photos, c.groups, c.answered, c.right) for c in levels],
    )
