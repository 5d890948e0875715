"""From what a user calls one side of a comparison to its results."""

from collections import Counter
from pathlib import Path
from typing import Any

from ressenti.base.errors import InputError, listed, unknown
from ressenti.models.board_models import RESULTS, public_board
from ressenti.models.names import model_place
from ressenti.models.record import RECORD
from ressenti.results.aliases import scored_name
from ressenti.results.consistency import arithmetic_problems
from ressenti.results.files import read_result, result_files, results_folder
from ressenti.results.schema import Result


def _checked(path: Path) -> Result:
    result = read_result(path)
    if problems := arithmetic_problems(result):
        raise listed(f"{path} does not follow from its statistics:", problems, "Run `ressenti evaluate` again.")
    return result


def _under(path: Path) -> list[Result]:
    return [_checked(file) for file in (result_files(path) if path.is_dir() else [path])]


def _named(name: str) -> list[Result]:
    """A model's own results on this machine, with the board's on other tasks if those are of the same weights."""
    folders = [folder for folder in (results_folder(), public_board() / RESULTS) if folder.is_dir()]
    places = [model_place(folder, scored_name(name, folders)) for folder in folders]
    found = [one for place in places if place.is_dir() for one in _under(place)]
    if not found:
        firsts = (files[0] for folder in folders for own in folder.iterdir() if (files := result_files(own)))
        error = unknown("result file, folder or scored model", name, {read_result(one).model.name for one in firsts})
        raise InputError(f"{error} `ressenti evaluate` scores a model.")
    weights = found[0].model.digest, found[0].model.settings
    same = (one for one in reversed(found) if (one.model.digest, one.model.settings) == weights)
    return list({(one.task.name, one.protocol.name, one.precision): one for one in same}.values())


def given_results(side: object) -> tuple[list[Result], bool]:
    """Return one side's results, and whether it stands for a single one."""
    if isinstance(side, str | Path):
        path = Path(side).expanduser()
        # A model's own folder of weights often has its name, and holds no result.
        is_model = any((path / name).is_file() for name in ("config.json", RECORD))
        if isinstance(side, str) and (is_model or not path.exists()) and path.suffix != ".json":
            return _named(side), False
        return _under(path), not path.is_dir()
    each: list[Any] = [getattr(one, "result", one) for one in (side if isinstance(side, list | tuple) else [side])]
    if not each or not all(isinstance(one, Result) for one in each):
        raise InputError(
            f"compare takes a model's name, a result's file or folder, or what `evaluate` returns, not {side!r:.60}."
        )
    return each, len(each) == 1


def of_one_model(results: list[Result], path: str) -> list[Result]:
    """Return the results if they are one model's, with no task twice. `path` names them in errors."""
    if not results:
        raise InputError(f"{path} holds no result file. `ressenti evaluate --out` writes them.")
    if len(models := sorted({result.model.name for result in results})) > 1:
        raise InputError(f"{path} holds results of several models ({', '.join(models)}). Give one model's.")
    if len({(result.model.digest, result.model.settings) for result in results}) > 1:
        raise InputError(
            f"{path} holds results of different weights or settings that are all named {models[0]}. Give one model's."
        )
    held = Counter((result.task.name, result.protocol.name, result.precision) for result in results)
    if twice := sorted({task for (task, _, _), count in held.items() if count > 1}):
        raise InputError(
            f"{path} holds more than one result on {', '.join(twice)}. Give the folder of the one you mean."
        )
    return results
