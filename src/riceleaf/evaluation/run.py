"""`evaluate`: score a model on labelled photos that it has not seen."""

from collections import Counter
from collections.abc import Sequence

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.core.results import Results
from riceleaf.dataset.reader import Dataset, read_dataset
from riceleaf.dataset.samples import Sample
from riceleaf.dataset.seen import seen_hashes, unseen
from riceleaf.diagnosis.examine import read
from riceleaf.evaluation.assessment import assess, assess_by, measure_cost, predict_stressed
from riceleaf.evaluation.metrics import Metrics
from riceleaf.evaluation.reports.scores import SCORE_FILES, write_results
from riceleaf.evaluation.stress import STRESSES
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.sources import Data
from riceleaf.model import Model, open_model
from riceleaf.photos import PhotoSteps


def evaluate(
    data: Data,
    out: StrPath,
    model: Model | StrPath | None = None,
    *,
    by: str | Sequence[str] | None = None,
    stress: bool = False,
    columns: Columns | None = None,
    overwrite: bool = False,
) -> Metrics:
    """Score a model, and write the report, its charts and tables, and the predictions.

    Args:
        data: Labelled photos: one or more folders or tables.
        out: The folder for the results.
        model: A model, its file or its run's folder. Default: the bundled model.
        by: A column of the tables or `collection`, or several. Each gets scores for its values.
        stress: Also score the photos turned, dimmed, blurred and more.
        columns: The header for each role that riceleaf should not choose: `{"label": "Maladie"}`.
        overwrite: Replace earlier results in `out`.
    """
    groupings = [by] if isinstance(by, str) else list(by or ())
    opened = open_model(model)
    labels = opened.info.labels
    with Results(out, SCORE_FILES, overwrite) as results:
        met = set(seen_hashes(opened))

        def read_if_scored(sample: Sample, photo: PhotoSteps) -> None:
            if sample.given in (None, "test") and sample.perceptual_hash not in met:
                read(photo, opened)

        dataset = read_dataset(
            data,
            opened.info.crop,
            labels,
            columns=columns,
            also=read_if_scored,
            larger=[opened.info.resize.view_size],
        )
        _check_columns(dataset, groupings)
        new = unseen(dataset.samples, opened)
        # Of a ready-made split, only the test part is scored.
        training = {s.group for s in dataset.samples if s.given in ("train", "val", "excluded")}
        has_test = any(sample.given == "test" for sample in dataset.samples)
        tested = [s for s in new if s.group not in training] if has_test else new
        known = [sample for sample in tested if sample.label in labels]
        if not known:
            raise RiceleafError(
                f"No photo is left to score. Of {len(dataset.samples)}, the model trained on "
                f"{len(dataset.samples) - len(new)} or their copies, {len(new) - len(tested)} are "
                f"outside the given test split, and {len(tested)} are of none of its classes "
                f"({', '.join(labels)})."
            )
        stresses = list(STRESSES) if stress else []
        predictions, *stressed = predict_stressed(opened, known, [None, *stresses])
        metrics = Metrics(
            model=opened.info.name,
            collections=dataset.collections,
            data_fingerprint=dataset.fingerprint,
            test=assess(predictions),
            cost=measure_cost(opened, known[0]),
            left_out={
                "unreadable": len(dataset.unreadable),
                "trained_on": len(dataset.samples) - len(new),
                "outside_test_split": len(new) - len(tested),
            },
            unknown_classes=Counter(s.label for s in tested if s.label not in labels),
            by={path_text(column): assess_by(predictions, column) for column in groupings},
            stress=dict(zip(stresses, map(assess, stressed), strict=True)),
        )
        write_results(results, metrics, predictions, opened.info, dataset)
    return metrics


def _check_columns(dataset: Dataset, columns: Sequence[str]) -> None:
    for column in columns:
        if all(sample.column(column) is None for sample in dataset.samples):
            known = {"collection", *(name for s in dataset.samples for name in s.columns)} - {""}
            raise UsageError(
                f"No table has a column {column!r}. --by takes: {', '.join(sorted(known))}."
            )
