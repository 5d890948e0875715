"""What was asked for, and the recipe that it comes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ressenti.base.declarations import validate
from ressenti.base.errors import InputError
from ressenti.pretrain.recipe import Recipe, recipe_content


@dataclass(frozen=True)
class Request:
    recipe: str | Path
    data: Sequence[str] = ()
    updates: int | None = None
    changes: Sequence[str] = ()
    """Each is KEY=VALUE."""
    origin: Path | None = None
    """A checkpoint whose weights to start from."""
    device: str | None = None


@dataclass(frozen=True)
class Order:
    request: Request
    content: dict[str, Any]
    recipe: Recipe | None
    """None if there are problems. They wait, to be reported with those of fairseq's keys and of the sources."""
    problems: tuple[str, ...]

    @property
    def name(self) -> str:
        path = Path(self.request.recipe)
        return path.stem if path.suffix.lower() in (".yaml", ".yml") else path.name


def read_order(request: Request) -> Order:
    problems: list[str] = []
    content = recipe_content(request.recipe, request.data, request.updates, request.changes, problems)
    try:
        recipe = validate(Recipe, content, request.recipe)
    except InputError as error:
        problems += [line.strip() for line in str(error).splitlines()[1:]]
    return Order(request, content, None if problems else recipe, tuple(problems))
