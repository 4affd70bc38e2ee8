from typing import Annotated

from typer import Exit, Option

import riceleaf
from riceleaf.cli import options
from riceleaf.cli.summary import print_summary
from riceleaf.core.errors import RiceleafError


def adapt(
    data: options.Data,
    out: options.Out,
    model: options.ModelFile = None,
    drop_others: Annotated[
        bool,
        Option("--drop-others", help="Forget the classes with no photos: none occurs here."),
    ] = False,
    skip_rare: Annotated[
        bool, Option("--skip-rare", help="Leave out a class with under three distinct photos.")
    ] = False,
    column: options.Column = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Teach a model about ten local photos a class, new classes included.

    Example: riceleaf adapt local-photos/ --out adapted
    """
    metrics = riceleaf.adapt(
        data,
        out,
        model,
        drop_others=drop_others,
        skip_rare=skip_rare,
        columns=options.columns(column),
        overwrite=overwrite,
    )
    print_summary(metrics, out)
    if metrics.adaptation and not metrics.adaptation.kept:
        from riceleaf.adapting.run import NOT_KEPT  # needs the [data] extra

        raise RiceleafError(NOT_KEPT)
    raise Exit(1 if metrics.left_out["unreadable"] else 0)
