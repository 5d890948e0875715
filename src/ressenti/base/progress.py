"""Progress and notes, always on standard error so that `--json` output stays clean."""

import sys
from typing import NoReturn

from tqdm import tqdm


def progress(description: str, total: float, unit: str) -> "tqdm[NoReturn]":
    """A bar with the time left. Quick jobs show none, and a log file gets a line twice a minute."""
    pause, ending = (0.5, "") if sys.stderr.isatty() else (30, "\n")
    return tqdm(
        desc=description,
        total=total * (1 + 1e-9),  # steps in seconds can add up to a hair more, at which tqdm prints a warning
        unit=unit,
        delay=pause,
        mininterval=pause,
        maxinterval=60,
        leave=bool(ending),  # wiping the bar would put a line of blanks in a log
        smoothing=0.05,
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} {unit}, {remaining} left{postfix}" + ending,
    )


def note(message: str) -> None:
    if sys.stderr.isatty():
        tqdm.write(message, file=sys.stderr)
    else:  # redrawing the bars around it would fill a log with blanks
        print(message, file=sys.stderr, flush=True)
