"""The models of the public board: which weights each name stands for, and where the board keeps them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

from ressenti.base import declarations
from ressenti.base.files import file_name
from ressenti.models.names import is_hub_name, model_place, pinned, split_variant

RESULTS = "results"
WEIGHTS = "weights"


@dataclass(frozen=True)
class BoardModel:
    """What a result on the board says of its model."""

    name: str
    digest: str
    settings: str
    source: str | None
    revision: str | None


def public_board() -> Path:
    """Return the checkout's leaderboard/, or the copy that a wheel carries."""
    return declarations.BUILT_IN / "leaderboard"


def weights_place(board: Path, model: str) -> Path:
    """Return the folder for a model's weights. All of a model's variants share one."""
    return board / WEIGHTS / file_name(split_variant(model)[0])


def _described(folder: Path) -> Iterator[BoardModel]:
    for path in sorted(folder.glob("[!.]*.json")):
        try:
            model = json.loads(path.read_bytes())["model"]
            yield BoardModel(**{field.name: model.get(field.name) for field in fields(BoardModel)})
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # `verify` reports a damaged result, which must not keep any model from loading


def board_model(name: str, board: Path | None = None) -> BoardModel | None:
    """Return the board's model of this name, with its commit if any of its results records one."""
    folder = model_place((board or public_board()) / RESULTS, name)
    described = [one for one in _described(folder) if one.name == name]
    return max(described, key=lambda one: (bool(one.source), bool(one.revision)), default=None)


def board_name(digest: str, settings: str) -> str | None:
    """Return the name that these weights and settings have on the board, if they are on it."""
    for folder in sorted((public_board() / RESULTS).glob("*/")):
        model = next(_described(folder), None)
        if model and (model.digest, model.settings) == (digest, settings):
            return model.name
    return None


def as_on_board(name: str, board: Path | None = None) -> str:
    """Return what loads a board's model: the weights that it holds, or else the hub's commit that was scored."""
    if weights_place(public_board(), name).is_dir():
        return name
    if board and (folder := weights_place(board, name)).is_dir():
        return f"{folder.absolute()}{split_variant(name)[1]}"
    model = board_model(name, board) or board_model(name)
    return pinned(model.source, model.revision) if model and model.source and is_hub_name(model.source) else name
