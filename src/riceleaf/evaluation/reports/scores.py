"""The report, charts and tables that `train`, `evaluate` and `adapt` write."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from riceleaf.core.files import write_json
from riceleaf.core.results import Results
from riceleaf.dataset.reader import Dataset
from riceleaf.diseases.names import in_words
from riceleaf.evaluation import curves
from riceleaf.evaluation.assessment import Prediction
from riceleaf.evaluation.metrics import RUN_TABLES, Metrics
from riceleaf.evaluation.outcomes import Outcome, write_outcomes
from riceleaf.evaluation.reports import charts
from riceleaf.evaluation.stress import HIDDEN
from riceleaf.model.metadata import ModelInfo
from riceleaf.reports.charts import interval_chart
from riceleaf.reports.page import figure_files, write_figures, write_page

_CHARTS = ("confusion", "roc", "precision-recall", "coverage", "stress", "learning")
SCORE_FILES = (*figure_files(_CHARTS, RUN_TABLES), "predictions.csv", "report.html", "metrics.json")
RESULTS = ("split.csv", *SCORE_FILES, "model.onnx")  # of a run
MISTAKES_SHOWN = 12


def write_results(
    results: Results,
    metrics: Metrics,
    predictions: Sequence[Prediction],
    info: ModelInfo,
    dataset: Dataset,
) -> None:
    """Write `SCORE_FILES`, for the predictions on the test photos."""
    folder, outcomes = results.draft, [one.outcome for one in predictions]
    tables = metrics.tables
    write_page(
        folder / "report.html",
        "evaluation/reports/scores.html",
        metrics=metrics,
        info=info,
        dataset=dataset,
        charts=write_figures(folder, _charts(metrics, outcomes), tables),
        tables=tables,
        mistakes=_worst_mistakes(predictions),
        hidden=HIDDEN,
    )
    write_outcomes(folder / "predictions.csv", outcomes, info.labels, results.out)
    write_json(folder / "metrics.json", metrics.model_dump())


def _charts(metrics: Metrics, outcomes: Sequence[Outcome]) -> Iterator[tuple[str, Figure]]:
    test = metrics.test
    yield "confusion", charts.confusion_chart(test)
    if test.areas:
        areas = {in_words(label): area for label, area in test.areas.per_class.items()}
        roc = {in_words(k): curve for k, curve in curves.roc_curves(outcomes).items()}
        pr = {in_words(k): curve for k, curve in curves.precision_recall_curves(outcomes).items()}
        yield "roc", charts.roc_chart(roc, areas)
        yield "precision-recall", charts.precision_recall_chart(pr, areas)
    by_confidence = {metrics.model: curves.coverage_curve(outcomes)}
    yield "coverage", charts.coverage_chart(by_confidence, test.coverage[-1:])
    if metrics.stress:
        rows = {"as taken": test, **metrics.stress}
        accuracies = {name: scores.accuracy for name, scores in rows.items()}
        yield "stress", interval_chart({"": accuracies}, "Accuracy")
    if metrics.training:
        yield "learning", charts.curves_chart(metrics.training.history, metrics.training.best_epoch)


def _worst_mistakes(predictions: Sequence[Prediction]) -> list[Prediction]:
    """The most confident mistakes, with one copy of each photo."""
    worst: dict[int, Prediction] = {}
    for one in sorted(predictions, key=lambda a: -a.diagnosis.probabilities[a.predicted]):
        if not one.right:
            worst.setdefault(one.sample.group, one)
    return list(worst.values())[:MISTAKES_SHOWN]
