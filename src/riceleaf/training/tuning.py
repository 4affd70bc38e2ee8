"""`tune`: search a recipe's settings on the validation photos. No test photo is scored."""

import math
import shutil
import time
from dataclasses import dataclass, replace
from typing import Any

import optuna
import tomli_w

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath, write_text
from riceleaf.core.progress import note
from riceleaf.core.results import Results
from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import split_dataset
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.sources import Data
from riceleaf.tables.writing import write_csv
from riceleaf.training.engine import DivergedError
from riceleaf.training.job import fit, make_job
from riceleaf.training.networks.architectures import PAPER_NETWORKS
from riceleaf.training.options import Options
from riceleaf.training.ranks import refuse_several
from riceleaf.training.recipe import Recipe, load_recipe

RESULTS = ("trials.csv", "recipe.toml")
_HEADER = (
    "# Tuned on validation photos. Train on the same data, seed, split and --hold-out, or those\n"
    "# photos may end up among the test photos.\n"
)


@dataclass(frozen=True)
class Tuning:
    recipe: Recipe
    trials: int
    first_loss: float  # on the validation photos, of the recipe that the search began with
    best_loss: float


def tune(
    data: Data,
    out: StrPath,
    *,
    minutes: float = 10,
    trials: int | None = None,
    arch: str | None = None,
    columns: Columns | None = None,
    **options: Any,
) -> Tuning:
    """Search a recipe's settings, and write `recipe.toml` and `trials.csv`.

    Args:
        data: One collection of labelled photos, or several.
        out: The folder for the results.
        minutes: The search ends after this long, even within a trial.
        trials: Or sooner, after this many.
        arch: An architecture in place of the recipe's.
        columns: The header for a role in the tables of `data`, as in `{"label": "Maladie"}`.
        **options: As for `train`.
    """
    refuse_several("tune")
    if not 0 < minutes < math.inf or (trials is not None and trials < 1):
        raise UsageError("--minutes and --trials must be above zero.")
    given = Options(**options)
    job = make_job(given, arch)
    base = job.recipe
    with Results(out, RESULTS, given.overwrite) as results:
        dataset = read_dataset(data, given.crop, columns=columns)
        split = split_dataset(dataset, base.split, base.seed, given.hold_out)
        split, deadline = replace(split, test=[]), time.monotonic() + 60 * minutes
        cache, recipes = results.out / ".tuning-cache", {}

        def validation_loss(trial: optuna.Trial) -> float:
            recipes[trial.number] = _suggest(trial, base) if trial.number else base

            def watch() -> None:
                if time.monotonic() > deadline:
                    raise optuna.TrialPruned

            try:
                engine = fit(replace(job, recipe=recipes[trial.number]), split, cache, watch=watch)
            except DivergedError:
                raise optuna.TrialPruned from None
            loss = engine.history[engine.kept_epoch - 1].val_loss
            left = max(0, deadline - time.monotonic()) / 60
            note(f"Trial {trial.number + 1}: validation loss {loss:.4f}; {left:.1f} minutes left")
            return loss

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=base.seed))
        study.optimize(validation_loss, n_trials=trials, timeout=60 * minutes)
        losses = {trial.number: trial.value for trial in study.trials if trial.value is not None}
        if 0 not in losses:
            raise RiceleafError(
                f"The first trial did not finish in {minutes:g} minutes. Raise --minutes or lower "
                "--epochs; the features computed so far are kept."
            )
        best = recipes[study.best_trial.number]
        rows = [{"trial": n + 1, "val_loss": losses[n], **_searched(recipes[n])} for n in losses]
        write_csv(results.draft / "trials.csv", [list(rows[0]), *(list(r.values()) for r in rows)])
        write_text(results.draft / "recipe.toml", _HEADER + tomli_w.dumps(best.model_dump()))
    shutil.rmtree(cache)
    return Tuning(best, len(losses), losses[0], study.best_value)


def _searched(recipe: Recipe) -> dict[str, object]:
    names = ("learning_rate", "backbone_learning_rate", "weight_decay", "dropout", "batch_size")
    return {name: getattr(recipe, name) for name in names} | dict(recipe.augment)


def _suggest(trial: optuna.Trial, base: Recipe) -> Recipe:
    changes: dict[str, object] = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        "weight_decay": trial.suggest_float("weight_decay", 1e-4, 0.9, log=True),
        "dropout": trial.suggest_float("dropout", 0, 0.7),
        "batch_size": 2 ** trial.suggest_int("batch_size_log2", 3, 6),
    }
    pretrained = base.arch not in PAPER_NETWORKS
    if pretrained and base.fine_tune:
        rate = trial.suggest_float("backbone_learning_rate", 3e-6, 1e-3, log=True)
        changes["backbone_learning_rate"] = rate
    if base.fine_tune or not pretrained:  # a frozen backbone would have to run again
        changes["augment"] = base.augment.model_dump() | {
            "rotation_degrees": trial.suggest_float("rotation_degrees", 0, 45),
            "zoom": trial.suggest_float("zoom", 0, 0.3),
            "brightness": trial.suggest_float("brightness", 0, 0.4),
            "contrast": trial.suggest_float("contrast", 0, 0.4),
        }
    return load_recipe(base, **changes)
