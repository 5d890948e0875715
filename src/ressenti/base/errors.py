"""The one error that users see, and helpers that word it."""

import difflib
from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType


class InputError(Exception):
    """Something the user can fix. The message names the file, the cause and the remedy."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Known: {', '.join(names) or 'none'}."
    return InputError(f"there is no {kind} named '{name}'. {hint}")


def listed(heading: str, problems: Sequence[str], remedy: str = "") -> InputError:
    """The error for several problems found together, one a line."""
    return InputError("\n".join([heading, *(f"  {problem}" for problem in problems), remedy]).rstrip())


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, which is not installed. In Ressenti's checkout, run: pip install '.[{extra}]'"
        ) from error
