"""Starts the command. Ctrl-C is dealt with first, as even importing takes a moment."""

import os
import signal
import sys
from types import FrameType

_INTERRUPTED = 130


def main() -> None:
    interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one does not wait for tidying
        sys.unraisablehook = lambda _: os._exit(_INTERRUPTED)  # it landed in a finaliser
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        from riceleaf.cli.app import run

        run()
    except BaseException as error:
        # Libraries turn a KeyboardInterrupt into errors of their own.
        if interrupted and not isinstance(error, SystemExit):
            sys.exit(_INTERRUPTED)
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    main()
