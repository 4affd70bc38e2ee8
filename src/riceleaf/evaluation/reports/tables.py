"""The tables of a run and of a comparison, by the names of their files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from riceleaf.diseases.names import in_words
from riceleaf.evaluation.assessment import Assessment
from riceleaf.evaluation.curves import Area, Areas, Coverage
from riceleaf.evaluation.scores import Scores
from riceleaf.tables.table import Cell, Table

if TYPE_CHECKING:
    from riceleaf.evaluation.metrics import Comparison, Metrics, Training

RUN_TABLES = (
    *("scores", "classes", "areas", "confusion", "coverage", "by", "stress", "calibration"),
    *("photos", "epochs", "model"),
)
COMPARISON_TABLES = ("models", "differences", "classes", "areas", "confusion", "coverage", "splits")

_COUNTS = ("Photos", "Distinct")
_OVERALL = ("Accuracy", "Balanced accuracy", "Macro-F1")
_COST = ("Parameters", "MB", "ms per photo")
_GAP = "Training − test"  # noqa: RUF001
_FORMATS = {"MB": ".1f", "ms per photo": ".1f", _GAP: "+.3f"}


def run_tables(metrics: Metrics) -> dict[str, Table]:
    """Those of `RUN_TABLES` that have rows.

    Args:
        metrics: Of `train`, `evaluate` or `adapt`.
    """
    test, adaptation, cost = metrics.test, metrics.adaptation, metrics.cost
    tested = {"Before": adaptation.before, "After": test} if adaptation else {"Test photos": test}
    by = {name: _assessments("", "Value", rows) for name, rows in metrics.by.items()}
    tables = {
        "scores": _assessments("Scores", "Scored", tested),
        "classes": _classes(test, adaptation.before if adaptation else None),
        "areas": _areas(test.areas),
        "confusion": _confusion(test, test.labels),
        "coverage": _coverage(test.coverage),
        "by": _stacked("Column", by, "Scores by column"),
        "stress": _assessments("Scores under stress", "Change", metrics.stress),
        "calibration": _assessments("Calibration collections", "Collection", metrics.calibration),
        **dict(_training(metrics.training) if metrics.training else ()),
        "model": Table(
            "The model",
            ("Model", *_COST),
            [(metrics.model, cost.parameters, cost.megabytes, cost.ms_per_photo)],
            _FORMATS,
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def comparison_tables(comparison: Comparison) -> dict[str, Table]:
    """Those of `COMPARISON_TABLES` that have rows.

    Args:
        comparison: Of `compare`.
    """
    models = comparison.contenders.items()
    labels = sorted({label for _, c in models for label in c.test.labels})
    splits = max(len(c.accuracy_by_split) for _, c in models)
    tables = {
        "models": Table(
            "Test scores, pooled over the splits",
            ("Model", "Accuracy", "Macro-F1", _GAP, *_COST),
            [
                (name, c.test.accuracy, c.test.macro_f1, c.gap, *dict(c.cost).values())
                for name, c in models
            ],
            _FORMATS,
        ),
        "differences": Table(
            "Paired differences: the first model less the second",
            ("First", "Second", *_OVERALL),
            [
                (p.first, p.second, p.accuracy, p.balanced_accuracy, p.macro_f1)
                for p in comparison.pairs
            ],
        ),
        "classes": _stacked("Model", {name: _classes(c.test) for name, c in models}),
        "areas": _stacked("Model", {name: _areas(c.areas) for name, c in models}),
        "confusion": _stacked("Model", {name: _confusion(c.test, labels) for name, c in models}),
        "coverage": _stacked("Model", {name: _coverage(c.coverage) for name, c in models}),
        "splits": Table(
            "Accuracy on each split",
            ("Model", *(f"Split {number + 1}" for number in range(splits))),
            [(name, *c.accuracy_by_split) for name, c in models],
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _stacked(heading: str, parts: Mapping[str, Table], title: str = "") -> Table:
    """Tables with the same headings as one, whose first column names the part."""
    first = next(iter(parts.values()), Table("", (), ()))
    rows = [(name, *row) for name, table in parts.items() for row in table.rows]
    return Table(title or first.title, (heading, *first.headings), rows)


def _assessments(title: str, heading: str, rows: Mapping[str, Assessment]) -> Table:
    return Table(
        title,
        (heading, *_COUNTS, *_OVERALL, "Loss"),
        [
            (name, s.photos, s.groups, s.accuracy, s.balanced_accuracy, s.macro_f1, s.loss)
            for name, s in rows.items()
        ],
    )


def _classes(scores: Scores, before: Scores | None = None) -> Table:
    def row(label: str) -> list[Cell]:
        s = scores.per_class[label]
        earlier = [before.per_class[label].recall] if before else []
        return [in_words(label), s.photos, s.groups, s.precision, *earlier, s.recall, s.f1]

    earlier = ["Recall before"] if before else []
    headings = ("Class", *_COUNTS, "Precision", *earlier, "Recall", "F1")
    return Table("Scores of each class", headings, list(map(row, scores.per_class)))


def _areas(areas: Areas | None) -> Table:
    def row(name: str, area: Area) -> list[Cell]:
        return [name, area.photos, area.groups, area.roc_auc, area.average_precision]

    named = [*areas.per_class.items(), ("Mean of classes", areas.macro)] if areas else []
    return Table(
        "Areas under the curves, each class against the rest",
        ("Class", *_COUNTS, "ROC AUC", "Average precision"),
        [row(in_words(name), area) for name, area in named],
    )


def _confusion(scores: Scores, labels: Sequence[str]) -> Table:
    def row(label: str) -> list[Cell]:
        counts = dict(zip(scores.labels, scores.confusion[scores.labels.index(label)], strict=True))
        return [in_words(label), *(counts.get(predicted, 0) for predicted in labels)]

    headings = ("True class", *map(in_words, labels))
    title = "Confusion matrix, with a column for each predicted class"
    return Table(title, headings, list(map(row, scores.per_class)))


def _coverage(levels: Sequence[Coverage]) -> Table:
    def rule(level: float | None) -> str:
        if level is None:
            return "The model's own verdicts"
        return f"Confidence from {level}" if level else "Every photo"

    return Table(
        "Share answered against share right",
        ("Answering", *_COUNTS, "Share answered", "Share right"),
        [(rule(c.min_confidence), c.photos, c.groups, c.answered, c.right) for c in levels],
    )


def _training(training: Training) -> Iterator[tuple[str, Table]]:
    parts = [training.photos[part] for part in ("train", "val", "test")]
    labels = sorted({label for part in parts for label in part})
    counts: list[Sequence[Cell]] = [
        (in_words(label), *(part.get(label, 0) for part in parts)) for label in labels
    ]
    yield (
        "photos",
        Table("Photos in each part", ("Class", "Training", "Validation", "Test"), counts),
    )
    headings = ("Epoch", "Loss", "Accuracy", "Validation loss", "Validation accuracy")
    epochs: list[Sequence[Cell]] = [
        (number, e.loss, e.accuracy, e.val_loss, e.val_accuracy)
        for number, e in enumerate(training.history, 1)
    ]
    yield "epochs", Table("Training by epoch", headings, epochs)
