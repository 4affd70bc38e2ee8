from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import riceleaf
from riceleaf.cli import options
from riceleaf.cli.summary import print_summary
from riceleaf.core.threads import RANK


@options.with_training_options
def train(
    data: options.Data,
    out: options.Out,
    arch: options.Arch = None,
    split: Annotated[
        tuple[float, float, float] | None,
        Option(help="Shares, as in 70 15 15.", metavar="TRAIN VAL TEST"),
    ] = None,
    from_run: Annotated[
        Path | None, Option("--from", help="Start from the weights of this run.", metavar="RUN")
    ] = None,
    calibrate_on: Annotated[
        list[Path] | None,
        Option(help="Another collector's photos, to set the thresholds on. Repeatable."),
    ] = None,
    card: Annotated[
        Path | None, Option(help="A TOML file with a name, limits and credits for the model file.")
    ] = None,
    int8: Annotated[
        bool,
        Option("--int8", help="Quantise, if the answers stay the same and it gains size or speed."),
    ] = False,
    column: options.Column = None,
    **shared: Any,
) -> None:
    """Train a model on labelled photos, and test it. Repeat the command to resume.

    Example: riceleaf train photos/ --out run
    """
    metrics = riceleaf.train(
        data,
        out,
        arch=arch,
        split=split,
        from_run=from_run,
        calibrate_on=calibrate_on,
        card=card,
        int8=int8,
        columns=options.columns(column),
        **shared,
    )
    if RANK == 0:
        print_summary(metrics, out)
        raise Exit(1 if metrics.left_out["unreadable"] else 0)
