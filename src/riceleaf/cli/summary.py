"""A few lines of scores for the terminal. The report has the rest."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from riceleaf.core.progress import printable
from riceleaf.diseases.names import in_words

if TYPE_CHECKING:
    from riceleaf.evaluation.metrics import Metrics


def print_summary(metrics: Metrics, out: Path) -> None:
    test = metrics.test
    lines = [
        f"{test.photos} test photos, {test.groups} distinct; 95% intervals in brackets",
        f"  accuracy           {test.accuracy}",
        f"  balanced accuracy  {test.balanced_accuracy}",
        f"  macro-F1           {test.macro_f1}",
    ]
    if drawn := metrics.adaptation and metrics.adaptation.random_sample:
        lines[:0] = [
            f"Right on {drawn.photos} photos drawn at random: {drawn.now}; before: {drawn.before}",
            "The scores below also count the photos that were chosen for being hard.",
        ]
    if test.areas:
        lines.append(f"  mean ROC AUC       {test.areas.macro.roc_auc}")
    if metrics.adaptation:
        lines.append(f"Balanced accuracy before: {metrics.adaptation.before.balanced_accuracy}")
        if metrics.adaptation.kept and not metrics.adaptation.shows_gain(test):
            lines.append("These photos do not show that the adapted model is better.")
    for title, rows in (*metrics.by.items(), ("stress", metrics.stress)):
        if rows:
            lines.append(f"Accuracy by {title}")
            lines += [f"  {name:<18} {s.accuracy}, n={s.photos}" for name, s in rows.items()]
    lines += [f"Left out, {in_words(cause)}: {n}" for cause, n in metrics.left_out.items() if n]
    lines += [f"Left out, unknown class {k}: {n}" for k, n in metrics.unknown_classes.items()]
    if metrics.training and metrics.training.int8:
        lines.append(str(metrics.training.int8))
    if metrics.training or (metrics.adaptation and metrics.adaptation.kept):
        lines.append(f"Model: {out / 'model.onnx'}")
    print(printable("\n".join([*lines, f"Report: {out / 'report.html'}"])))
