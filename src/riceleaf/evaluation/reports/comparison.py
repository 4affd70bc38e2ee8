"""The report, charts and tables that `compare` writes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from riceleaf.core.files import write_json
from riceleaf.evaluation import curves
from riceleaf.evaluation.metrics import COMPARISON_TABLES, Comparison, Epoch
from riceleaf.evaluation.outcomes import Outcome
from riceleaf.evaluation.reports import charts
from riceleaf.reports.charts import interval_chart
from riceleaf.reports.page import figure_files, write_figures, write_page

_CHARTS = ("models", "differences", "roc", "precision-recall", "coverage", "learning")
_CONFUSIONS = "confusion-by-model"  # a folder among the charts
RESULTS = (
    *figure_files(_CHARTS, COMPARISON_TABLES),
    *(f"charts/{_CONFUSIONS}", "report.html", "metrics.json"),
)


def write_comparison(
    folder: Path,
    comparison: Comparison,
    outcomes: Mapping[str, Sequence[Outcome]],
    histories: Mapping[str, Sequence[Sequence[Epoch]]],
    reading: Sequence[str],
) -> None:
    """Write `RESULTS`, from each model's pooled outcomes and the history of each of its runs."""
    models, tables = comparison.contenders, comparison.tables
    confusions = {name: _confusion_file(number, name) for number, name in enumerate(models, 1)}
    figures = [
        *_overlaid_charts(comparison, outcomes),
        ("learning", charts.overlaid_learning_chart(histories)),
        *((file, charts.confusion_chart(models[name].test)) for name, file in confusions.items()),
    ]
    write_page(
        folder / "report.html",
        "evaluation/reports/comparison.html",
        comparison=comparison,
        best=max(models, key=lambda name: models[name].test.accuracy.value),
        confusions=confusions,
        charts=write_figures(folder, figures, tables),
        tables=tables,
        notes=reading,
    )
    write_json(folder / "metrics.json", comparison.model_dump())


def _confusion_file(number: int, name: str) -> str:
    """A model's name may be the path of a recipe."""
    return f"{_CONFUSIONS}/{number}-" + re.sub(r"\W+", "-", Path(name).name)


def _overlaid_charts(
    comparison: Comparison, outcomes: Mapping[str, Sequence[Outcome]]
) -> Iterator[tuple[str, Figure]]:
    models = comparison.contenders
    scores = {
        "accuracy": {name: c.test.accuracy for name, c in models.items()},
        "macro-F1": {name: c.test.macro_f1 for name, c in models.items()},
    }
    yield "models", interval_chart(scores, "Test score")
    if pairs := {f"{p.first} less {p.second}": p for p in comparison.pairs}:
        gaps = {
            "accuracy": {name: pair.accuracy for name, pair in pairs.items()},
            "macro-F1": {name: pair.macro_f1 for name, pair in pairs.items()},
        }
        yield "differences", interval_chart(gaps, "Paired difference", around_zero=True)
    if areas := {name: c.areas.macro for name, c in models.items() if c.areas}:
        roc = {name: curves.mean_curve(curves.roc_curves(outcomes[name])) for name in areas}
        pr = {n: curves.mean_curve(curves.precision_recall_curves(outcomes[n])) for n in areas}
        yield "roc", charts.roc_chart(roc, areas)
        yield "precision-recall", charts.precision_recall_chart(pr, areas)
    by_confidence = {name: curves.coverage_curve(outcomes[name]) for name in models}
    verdicts = [c.coverage[-1] for c in models.values()]
    yield "coverage", charts.coverage_chart(by_confidence, verdicts)
