from typing import Annotated, Any

from typer import Option

import riceleaf
from riceleaf.cli import options
from riceleaf.core.progress import printable


@options.with_training_options
def tune(
    data: options.Data,
    out: options.Out,
    minutes: Annotated[float, Option(help="The time budget.")] = 10,
    trials: Annotated[int | None, Option(help="Stop sooner, after this many trials.")] = None,
    arch: options.Arch = None,
    column: options.Column = None,
    **shared: Any,
) -> None:
    """Search a recipe's settings on validation photos, and write a recipe for `train`.

    Example: riceleaf tune photos/ --out tuned --minutes 20
    """
    tuning = riceleaf.tune(
        data,
        out,
        minutes=minutes,
        trials=trials,
        arch=arch,
        columns=options.columns(column),
        **shared,
    )
    print(
        f"Validation loss: {tuning.first_loss:.4f} at the start, {tuning.best_loss:.4f} at best, "
        f"after {tuning.trials} trials. The best of many is optimistic: `train` gives a test score."
    )
    also = f" --hold-out {shared['hold_out']}" if shared["hold_out"] else ""
    print(
        printable(
            f"Next, train on the same data and options, with: --recipe {out / 'recipe.toml'}{also}"
        )
    )
