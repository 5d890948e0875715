"""The way in. torch and fairseq are imported only once there is something to do."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from ressenti.base.progress import note
from ressenti.checkpoints.record import BEST, LAST
from ressenti.pretrain.request import Request, read_order
from ressenti.pretrain.run_folder import identity_of, saved_updates, started_run


@dataclass(frozen=True)
class Outcome:
    folder: Path
    updates: int
    stopped_by: int = 0
    """The signal that made it save and stop before its last update, or 0."""


def dry_run(request: Request) -> str:
    """Check a recipe and prepare its speech. Returns what would be trained on, and how."""
    from ressenti.pretrain.planning import check, make_plan
    from ressenti.pretrain.report import tables
    from ressenti.pretrain.settings import in_effect

    order = read_order(request)
    plan = make_plan(order, check(order))
    configuration = yaml.safe_dump({"fairseq": in_effect(plan.settings)}, sort_keys=False, default_flow_style=None)
    return f"{configuration}\n{tables(plan.mix)}"


def pretrain(request: Request, folder: Path) -> Outcome:
    """Start a run in `folder`, resume the one that is there, or see that it is finished."""
    order = read_order(request)
    if order.recipe is None:
        dry_run(request)  # stops, with these mistakes and all the others
    assert order.recipe
    identity = identity_of(order.recipe, request.origin)
    if started_run(folder, identity) and (done := saved_updates(folder)) == identity.get("optimization.max_update"):
        note(f"{folder} already holds this run, finished at update {done:,}.")
        return Outcome(folder, done)

    from ressenti.pretrain.session import run

    updates, stopped_by, leads = run(order, folder, identity)
    if leads and stopped_by:
        note(f"Saved at update {updates:,} and stopped. The same command resumes.")
    elif leads:
        lacking = "" if (folder / BEST).exists() else f" No validation was healthy, so there is no {BEST}."
        command = shlex.join(["ressenti", "evaluate", str(folder), "--suite", "open"])
        note(f"Finished: {folder / LAST}.{lacking} Score it with: {command}")
    return Outcome(folder, updates, stopped_by)


def run_recipe(
    recipe: str | Path,
    out: str | Path,
    *,
    data: Sequence[str | Path] = (),
    updates: int | None = None,
    changes: Sequence[str] = (),
    origin: str | Path | None = None,
    device: str | None = None,
) -> Outcome:
    """`ressenti pretrain` from Python. `changes` are its --set options, and `origin` its --from."""
    sources = [str(source) for source in ([data] if isinstance(data, str) else data)]
    return pretrain(Request(recipe, sources, updates, changes, Path(origin) if origin else None, device), Path(out))
