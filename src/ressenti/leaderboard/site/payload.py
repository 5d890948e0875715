"""What the site's scripts know of the board. Names are escaped here for CSV and LaTeX, and nowhere else."""

import base64
import json
from dataclasses import astuple
from urllib.parse import quote_plus

from ressenti.base.text import spreadsheet_text
from ressenti.leaderboard.board import Board, BoardTask, Entry, Model
from ressenti.leaderboard.downloads import FORMAT
from ressenti.leaderboard.languages import languages_text
from ressenti.leaderboard.latex import CAPTIONS, COLUMNS, ESCAPES, ROWS, latex_text
from ressenti.leaderboard.ranking import View
from ressenti.models.names import UNPADDED, kept_blocks
from ressenti.results.estimates import result_estimate, suite_estimate
from ressenti.stats.jackknife import MIN_UNITS, ROUNDING, Estimate
from ressenti.stats.ranks import ALPHA
from ressenti.stats.wording import METRIC_NAMES, count_text, hours_text
from ressenti.tasks.protocols import RANKED


def summary(model: Model) -> str:
    """Return the line under a model's name."""
    parts = [f"{count_text(model.info.parameters)} parameters" if model.info.parameters else ""]
    if not model.pretraining.sources:
        parts.append("not pretrained")
    else:
        parts += [
            hours_text(model.pretraining.hours) if model.pretraining.hours else "",
            languages_text(model.pretraining.languages),
        ]
    if model.pretraining.teachers:
        parts.append("taught by another model")
    if blocks := kept_blocks(model.info.name):
        parts.append(f"cut after block {blocks}")
    if model.info.name.endswith(UNPADDED):
        parts.append("not padded to 30 s as published")
    return " · ".join(filter(None, parts))


def _parts(estimate: Estimate) -> dict[str, object]:
    """One task's uncertainty, in full precision, so that the browser's tests are Python's."""
    (leave_one_out,) = estimate.leave_one_out.values()
    (correction,) = estimate.corrections.values()
    seed_effects = [float(seed) for seeds in estimate.seed_effects.values() for seed in seeds.flat]
    return {
        "leaveOneOut": base64.b64encode(leave_one_out.astype("<f8").tobytes()).decode(),
        "seedEffects": seed_effects or None,
        "correction": astuple(correction),
    }


def _entry(entry: Entry) -> dict[str, object]:
    skill = suite_estimate([entry.result])
    return {
        "score": entry.result.score,
        "interval": entry.result.interval,
        "seeds": entry.seeds,
        "skill": skill.value,
        **_parts(skill),
        "contamination": entry.contamination,
        "rerun": bool(entry.rerun),
        "local": entry.local,
        "unrankedReason": entry.unranked_reason,
    }


def _names(name: str) -> dict[str, object]:
    return {"name": name, "csv": spreadsheet_text(name), "latex": latex_text(name), "query": quote_plus(name)}


def _task(task: BoardTask) -> dict[str, object]:
    facts = {key: getattr(task, key) for key in ("page", "label", "corpus", "metric", "synthetic", "private")}
    facts |= {"languages": task.languages, "speech": task.speech}
    return _names(task.name) | facts | {"latex": latex_text(task.label), "csvLabel": spreadsheet_text(task.label)}


def _panels(board: Board, protocol: str) -> list[int | None]:
    """A number per task, the same for tasks that test the same speakers."""
    units = {task: entry.result.units for m in board.models for task, entry in m.entries.get(protocol, {}).items()}
    panels = {task: sorted(unit.id for unit in found) for task, found in units.items()}
    return [list(panels.values()).index(panels[task]) if task in panels else None for task in board.tasks]


def _script(name: str, value: object) -> str:
    # A script rather than a JSON file, which a page opened from disk may not fetch.
    return f"const {name} = JSON.parse({json.dumps(json.dumps(value, separators=(',', ':')))});\n"


def _by_place(board: Board, model: Model) -> list[list[Entry | None]]:
    """Protocols x tasks. Lists, as a stranger's names make poor keys for a script's objects."""
    return [[model.entries.get(protocol, {}).get(task) for task in board.tasks] for protocol in board.protocols]


def board_script(board: Board, first: View) -> str:
    models = [
        _names(model.name)
        | {
            "page": model.page,
            "summary": summary(model),
            "authors": model.card.authors if model.card else "",
            "parameters": model.info.parameters,
            "gflop": model.info.gflop,
            "cost": model.cost,
            "hours": model.pretraining.hours,
            "languages": model.pretraining.languages,
            "pretrained": bool(model.pretraining.sources),
            "entries": [[_entry(one) if one else None for one in row] for row in _by_place(board, model)],
        }
        for model in board.models
    ]
    content = {
        "format": FORMAT,
        "rules": {"alpha": ALPHA, "minUnits": MIN_UNITS, "rounding": ROUNDING},
        "metrics": METRIC_NAMES,
        "version": board.version,
        "latex": {"captions": CAPTIONS, "escapes": ESCAPES, "columns": COLUMNS, "rows": ROWS},
        "rankedProtocol": RANKED,
        "protocols": [_names(name) | {"panels": _panels(board, name)} for name in board.protocols],
        "tasks": [_task(task) for task in board.tasks.values()],
        "suites": [{"name": suite.name, "tasks": suite.tasks} for suite in board.suites],
        "first": {"protocol": first.protocol, "tasks": first.tasks},
        "models": models,
    }
    return _script("BOARD", content)


def shifts_script(board: Board) -> str:
    """Return models x protocols x tasks, in each metric's own units. Only the comparison page needs them."""
    shifts = [
        [[_parts(result_estimate(entry.result)) if entry else None for entry in row] for row in _by_place(board, model)]
        for model in board.models
    ]
    return _script("SHIFTS", shifts)
