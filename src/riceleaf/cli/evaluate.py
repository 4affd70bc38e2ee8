from typing import Annotated

from typer import Exit, Option

import riceleaf
from riceleaf.cli import options
from riceleaf.cli.summary import print_summary


def evaluate(
    data: options.Data,
    out: options.Out,
    model: options.ModelFile = None,
    by: Annotated[
        list[str] | None,
        Option(
            help="Also score by a table's column or `collection`. Repeatable.", metavar="COLUMN"
        ),
    ] = None,
    stress: Annotated[
        bool, Option("--stress", help="Also score the photos turned, dimmed, blurred and more.")
    ] = False,
    column: options.Column = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score a model on labelled photos, leaving out those that it trained on.

    Example: riceleaf evaluate survey.csv --model run/model.onnx --by site --out scores
    """
    metrics = riceleaf.evaluate(
        data, out, model, by=by, stress=stress, columns=options.columns(column), overwrite=overwrite
    )
    print_summary(metrics, out)
    raise Exit(1 if metrics.left_out["unreadable"] else 0)
