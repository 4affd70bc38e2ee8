import textwrap
from typing import Annotated

from typer import Exit, Option

import riceleaf
from riceleaf.cli import options
from riceleaf.core.progress import printable


def audit(
    data: options.Data,
    out: options.Out,
    crop: options.Crop = None,
    unlabelled: Annotated[
        bool, Option("--unlabelled", help="Subfolders are no classes, but plots or dates, say.")
    ] = False,
    model: options.ModelFile = None,
    column: options.Column = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Check photos for copies and flaws, and their labels if they have any. It changes nothing.

    Example: riceleaf audit photos --out audit
    """
    found = riceleaf.audit(
        data,
        out,
        crop=crop,
        unlabelled=unlabelled,
        model=model,
        columns=options.columns(column),
        overwrite=overwrite,
    )
    opening, *steps = found.advice
    lines = [textwrap.fill(step, 88, initial_indent="- ", subsequent_indent="  ") for step in steps]
    print(printable("\n".join([opening, *lines, f"Report: {out / 'report.html'}"])))
    raise Exit(1 if found.dataset.unreadable else 0)
