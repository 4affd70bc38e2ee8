"""`adapt`: teach a model your own photos, with no PyTorch and no network."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import onnx

from riceleaf.adapting.card import adapted_info
from riceleaf.adapting.validation import beats_guessing, cross_validate, fit_to, judged_apart
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath
from riceleaf.core.results import Results
from riceleaf.dataset.reader import Data, Dataset, read_dataset
from riceleaf.dataset.seen import pack_seen, unseen
from riceleaf.dataset.splits import Split, check_classes
from riceleaf.evaluation.assessment import assess, measure_cost, predict
from riceleaf.evaluation.metrics import Adaptation, Metrics
from riceleaf.evaluation.reports.scores import RESULTS, write_results
from riceleaf.model import Model, open_model
from riceleaf.model.metadata import SEEN_KEY
from riceleaf.model.writing import save_model, save_with_info, tag

NOT_KEPT = (
    "On photos that it did not fit, the adapted model is worse than before or no better than "
    "guessing, so it is not written. Check the labels, or add photos."
)


def adapt(
    data: Data,
    out: StrPath,
    model: Model | StrPath | None = None,
    *,
    drop_others: bool = False,
    overwrite: bool = False,
) -> Metrics:
    """Write the adapted model, its scores before and after, and a report.

    A model that is worse than before, or no better than guessing, is not written, and
    `adaptation.kept` is false.

    Args:
        data: Labelled local photos, about ten a class: folders, tables or annotation files.
        out: The folder for the results.
        model: The model to adapt. Default: the bundled one.
        drop_others: Forget the classes that have no photos.
        overwrite: Replace the results that `out` holds.
    """
    base = open_model(model)
    refuse_replacing(base, Path(out))
    with Results(out, RESULTS, overwrite) as results:
        dataset = read_dataset(data, base.info.crop, base.info.labels)
        return write_adapted(dataset, base, results, drop_others)


def refuse_replacing(base: Model, out: Path) -> None:
    """Refuse, before any work, to replace the model that is adapted.

    Args:
        base: The model to adapt.
        out: The folder for the adapted one.
    """
    if (out / "model.onnx").resolve() == base.path.resolve():
        raise UsageError(f"{out} holds the model to be adapted. Choose another --out.")


def write_adapted(dataset: Dataset, base: Model, results: Results, drop_others: bool) -> Metrics:
    """Fit, test and write an adapted model.

    Args:
        dataset: The labelled local photos.
        base: The model to adapt.
        results: An entered one, for the files of a run.
        drop_others: Forget the classes that have no photos.
    """
    split = _split(dataset, drop_others)
    fitted = predict(base, split.train)
    head, folds = fit_to(fitted, base, drop_others), cross_validate(fitted, base, drop_others)
    tells_apart = any(folds) and beats_guessing([one for fold in folds for one in fold])
    # The base model's own training photos would flatter it.
    new = {sample.group for sample in unseen(dataset.samples, base)}
    folds = [[one for one in fold if one.sample.group in new] for fold in folds]
    if not (validated := [one for fold in folds for one in fold]):
        raise RiceleafError("The model has already learned from all these photos, or their copies.")
    info = adapted_info(base.info, head, dataset, split.train, validated)
    scored = {one.sample.path for one in validated}
    before = [one for one in fitted if one.sample.path in scored]
    after = judged_apart(folds, base.info, head)
    no_worse = assess(after).balanced_accuracy.value >= assess(before).balanced_accuracy.value
    kept = no_worse and tells_apart
    if not kept and (results.out / "model.onnx").exists():
        raise RiceleafError(f"{NOT_KEPT} The run in {results.out} stays as it is.")
    method = f"grouped {len(folds)}-fold cross-validation"

    proto = onnx.load(base.path)
    head.attach(proto)
    info.name = f"adapted-{tag(proto)}"
    entries = {SEEN_KEY: pack_seen(split.train, base)}
    adapted = save_model(proto, info, results.draft / "model.onnx", entries)
    if tested := [s for s in split.test if s.group in new and s.label in info.labels]:
        before, after, method = predict(base, tested), predict(adapted, tested), "the test split"
    metrics = Metrics(
        model=info.name,
        collections=dataset.collections,
        data_fingerprint=dataset.fingerprint,
        test=assess(after),
        cost=measure_cost(adapted, split.train[0]),
        left_out={
            "unreadable": len(dataset.unreadable),
            "trained_on": sum(sample.group not in new for sample in dataset.samples),
            "copies_across_the_split": len(split.excluded),
        },
        unknown_classes=Counter(s.label for s in split.test if s.label not in info.labels),
        adaptation=Adaptation(base=base.info.name, method=method, before=assess(before), kept=kept),
    )
    info.card.results = metrics.model_dump(include={"test", "adaptation"})
    if kept:
        save_with_info(adapted.path, info, adapted.path)
    else:
        adapted.path.unlink()
    split.write(results.draft / "split.csv", results.out)
    write_results(results, metrics, after, info, dataset)
    return metrics


def _split(dataset: Dataset, drop_others: bool) -> Split:
    """Every photo is fitted, but for those of a ready-made test set."""
    fitted = [s for s in dataset.samples if s.given not in ("test", "excluded")]
    groups = {sample.group for sample in fitted}
    test = [s for s in dataset.samples if s.given == "test" and s.group not in groups]
    used = {sample.path for sample in (*fitted, *test)}
    only_tested = set(dataset.labels) - {sample.label for sample in fitted}
    spellings = {name: to for name, to in dataset.spellings.items() if to not in only_tested}
    check_classes(replace(dataset, samples=fitted, spellings=spellings), advice="about ten")
    if len({sample.label for sample in fitted}) < (2 if drop_others else 1):
        raise RiceleafError("There are too few classes to fit: --drop-others needs two.")
    return Split(fitted, [], test, [s for s in dataset.samples if s.path not in used])
