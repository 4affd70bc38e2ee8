from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import riceleaf


def desk(
    folder: Annotated[
        Path | None,
        Argument(help="A season's work. Default: choose one on the page.", metavar="[DIR]"),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Do it all on one local page: add photos, label, survey, adapt, and get the phone app.

    Example: riceleaf desk season-2027
    """
    riceleaf.open_desk(folder, port=port, browser=browser)
