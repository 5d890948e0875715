"""A model's pretraining record as `evaluate` found it, kept beside a result, which does not say where its model is."""

from pathlib import Path
from typing import Literal

from pydantic import NonNegativeInt, ValidationError

from ressenti.base.declarations import Declaration
from ressenti.base.errors import InputError
from ressenti.base.files import write_text
from ressenti.checkpoints.record import Record

ENDING = "pretraining.jsonl"
"""One line of JSON. A `.json` file would be taken for a result."""


class History(Declaration):
    format: Literal[1]
    weights: str
    audio: str | None
    """The digests of the result that it goes with, as it may outlive that result."""
    heard: NonNegativeInt
    """How many of the task's clips the model was trained on."""
    record: Record


def write_history(history: History, path: Path) -> None:
    write_text(path, history.model_dump_json() + "\n")


def read_history(path: Path, weights: str, audio: str | None) -> History | None:
    """None if there is none for these weights and this audio."""
    if not path.is_file():
        return None
    try:
        history = History.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is damaged, or from a later Ressenti. `ressenti evaluate` writes it again.") from None
    return history if (history.weights, history.audio) == (weights, audio) else None
