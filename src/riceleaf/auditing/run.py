"""`audit`: what a set of photos is worth, with or without labels. It only reads the photos."""

from pathlib import Path

from riceleaf.auditing.advice import Audit
from riceleaf.auditing.examining import Examined, examine
from riceleaf.auditing.labels import find_conflicts, find_suspects, representatives
from riceleaf.auditing.shortcuts import FOLDS, find_shortcuts
from riceleaf.core.files import StrPath
from riceleaf.core.paths import relative_path
from riceleaf.core.results import Results
from riceleaf.dataset.reader import Dataset, read_dataset
from riceleaf.evaluation.assessment import predict
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.observation import grouped
from riceleaf.inputs.sources import Data
from riceleaf.model import Model, open_model
from riceleaf.reports.charts import inline, interval_chart
from riceleaf.reports.page import write_page
from riceleaf.tables.writing import write_csv

RESULTS = ("groups.csv", "findings.csv", "report.html")


def audit(
    data: Data,
    out: StrPath,
    *,
    crop: str | None = None,
    unlabelled: bool = False,
    model: Model | StrPath | None = None,
    columns: Columns | None = None,
    overwrite: bool = False,
) -> Audit:
    """Write `report.html`, `groups.csv` and `findings.csv`, and return the findings.

    Args:
        data: One collection or several. Photos need no labels.
        out: The folder for the results.
        crop: The crop, where the class names leave it unclear.
        unlabelled: Do not take subfolders for classes, as when they are plots or dates.
        model: The model whose embeddings check the labels.
        columns: The header for each role that riceleaf should not choose: `{"label": "Maladie"}`.
        overwrite: Replace earlier results in `out`.
    """
    opened = open_model(model)
    with Results(out, RESULTS, overwrite) as results:
        examined: dict[tuple[Path, str], Examined] = {}
        dataset = read_dataset(
            data,
            crop,
            unlabelled=True,
            class_folders=not unlabelled,
            columns=columns,
            also=lambda s, photo: examined.update({(s.path, s.label): examine(s, photo, opened)}),
            larger=[opened.info.resize.view_size],
        )
        found = _findings(dataset, [examined[s.path, s.label] for s in dataset.samples], opened)
        groups = sorted(
            (relative_path(s.path, results.out), s.label, s.group) for s in dataset.samples
        )
        findings = [(relative_path(path, results.out), *rest) for path, *rest in found.rows()]
        write_csv(results.draft / "groups.csv", [("path", "label", "group"), *groups])
        write_csv(
            results.draft / "findings.csv", [("path", "label", "finding", "detail"), *findings]
        )
        write_page(
            results.draft / "report.html",
            "auditing/audit.html",
            found=found,
            chart=_shortcut_chart(found) if found.shortcuts else None,
            folds=FOLDS,
        )
    return found


def _findings(dataset: Dataset, examined: list[Examined], model: Model) -> Audit:
    samples = dataset.samples
    flawed = grouped(zip(samples, examined, strict=True), lambda pair: pair[1].flaw)
    embeddings = {
        p.sample.path: p.reading.features for p in predict(model, representatives(samples))
    }
    return Audit(
        dataset,
        *find_conflicts(dataset),
        suspects=find_suspects(samples, embeddings),
        flawed={flaw: [s for s, _ in flawed[flaw]] for flaw in sorted(filter(None, flawed))},
        shortcuts=find_shortcuts(samples, [one.border_colours for one in examined]),
    )


def _shortcut_chart(found: Audit) -> str:
    estimates = {shortcut.clue: shortcut.scores.balanced_accuracy for shortcut in found.shortcuts}
    figure = interval_chart({"": estimates}, "Balanced accuracy")
    figure.axes[0].axvline(found.shortcuts[0].chance, color="black", linestyle=":")
    return inline(figure)
