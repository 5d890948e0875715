"""Driving fairseq's trainer from one update to the next. This stands in for its loop over epochs."""

import signal
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch

from ressenti.base.errors import InputError
from ressenti.checkpoints.record import BEST, LAST
from ressenti.pretrain.batches import Batch, Batches, load
from ressenti.pretrain.figures import REMEDIES, Figures, Log, figures_of
from ressenti.pretrain.index import Index
from ressenti.pretrain.plugin import NotFinite, Trainer
from ressenti.pretrain.processes import Team, stop_requests
from ressenti.pretrain.saving import Standing, save, tidy
from ressenti.pretrain.schedule import Schedule, Shape, validation_draws
from ressenti.pretrain.settings import Settings
from ressenti.pretrain.survey import cores
from ressenti.pretrain.watch import Watch

MAX_SKIPPED = 10
OUT_OF_TIME = int(signal.SIGALRM)


class Update:
    """One update's batches, each taken from the loader only as the trainer reaches it."""

    def __init__(self, stream: Iterator[Batch], count: int) -> None:
        self.stream, self.count = stream, count
        self.taken: list[Batch] = []

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Batch]:
        for number in range(self.count):
            if number == len(self.taken):
                self.taken.append(next(self.stream))
            yield self.taken[number]


def batch_shape(settings: Settings) -> Shape:
    dataset = settings["dataset"]
    limits = dataset["max_tokens"], dataset["batch_size"], dataset["required_batch_size_multiple"]
    return Shape(settings["task"]["max_sample_size"], *limits)


def _workers(settings: Settings) -> int:
    """On a CPU they would only take cores from the trainer."""
    return 0 if settings["common"]["cpu"] else int(min(settings["dataset"]["num_workers"], cores() - 1))


def updates_from(start: int, index: Index, settings: Settings, team: Team) -> Generator[Update]:
    """This process's share of each update. Batches are numbered over the whole run, whoever computes them."""
    total, (size,) = settings["optimization"]["max_update"], settings["optimization"]["update_freq"]
    own = range(team.rank, size, team.size)
    schedule = Schedule(index.train, index.rates, batch_shape(settings), settings["common"]["seed"])
    draws = (schedule.draw(update * size + place) for update in range(start, total) for place in own)
    # Judged on the whole run, not on what is left: a crop resampled by itself differs a little from a held one.
    reread = total * size * settings["dataset"]["max_tokens"] > 2 * int(index.train["samples"].sum())
    batches = Batches(index.train, index.paths, settings, hold=reread)
    with closing(load(batches, draws, _workers(settings), not settings["common"]["cpu"])) as stream:
        for _ in range(start, total):
            yield Update(stream, len(own))


def step(trainer: Trainer, update: Update) -> list[Log]:
    """Make one update. One whose gradient is not finite is counted but changes nothing, and gives no logs."""
    try:
        logs: list[Log] | None = None
        while logs is None:  # in fp16, fairseq lowers its loss scale and asks for another try
            logs = trainer.train_step(update, raise_oom=True)
        return logs
    except NotFinite:
        trainer.set_num_updates(trainer.get_num_updates() + 1)
        return []
    except FloatingPointError as error:
        raise InputError(f"{error}\n{REMEDIES['not finite']}") from None
    except torch.OutOfMemoryError:
        raise InputError(
            "the device ran out of memory. Halve dataset.max_tokens and double optimization.update_freq, "
            "which keeps the size of an update."
        ) from None


def _validate(trainer: Trainer, index: Index, settings: Settings, team: Team) -> Figures:
    dataset = settings["dataset"]
    every = list(validation_draws(index.valid, batch_shape(settings), dataset["fixed_validation_seed"] or 0))
    draws = every[:: -(-len(every) // (dataset["max_valid_steps"] or len(every)))]
    batches = Batches(index.valid, index.paths, settings, hold=False)
    # Every process must make as many steps, and fairseq gives an empty one this batch without counting it.
    own = draws[team.rank :: team.size]
    workers = _workers(settings) if len(own) > 16 else 0
    logs: list[Log] = []
    with closing(load(batches, own or draws[:1], workers, pin=False)) as stream:
        for number in range(-(-len(draws) // team.size)):
            if batch := next(stream, None):
                trainer.reset_dummy_batch(batch)
            logs += trainer.valid_step(batch if number < len(own) else None)
    return figures_of(logs)


def _due(update: int, interval: int) -> bool:
    return interval > 0 and update % interval == 0


def train(trainer: Any, standing: Standing, folder: Path, index: Index, settings: Settings, team: Team) -> int:
    """Train to the last update and return 0, or save early and return the signal that asked for it."""
    total, hours = settings["optimization"]["max_update"], settings["optimization"]["stop_time_hours"]
    keep, start, clock = settings["checkpoint"], trainer.get_num_updates(), trainer.cumulative_training_time()
    trainer.begin_epoch(1)
    with ExitStack() as stack:
        requests = stack.enter_context(stop_requests())
        watch = stack.enter_context(closing(Watch(folder, settings, start))) if team.leads else None
        updates = stack.enter_context(closing(updates_from(start, index, settings, team)))
        for number, update in enumerate(updates, start + 1):
            logs = step(trainer, update)
            standing.skipped = 0 if logs else standing.skipped + 1
            if standing.skipped >= MAX_SKIPPED:
                raise InputError(f"stopped after {MAX_SKIPPED} updates in a row went wrong. {REMEDIES['not finite']}")
            if watch:
                watch.trained(number, logs, trainer.get_lr())
                watch.warn(number, "not finite" if standing.skipped == 1 else None)
            late = 0 < hours * 3600 < trainer.cumulative_training_time() - clock
            stop = team.highest(max([*requests, OUT_OF_TIME * late]))
            aliases: tuple[str, ...] = ()
            if _due(number, keep["save_interval_updates"]):
                aliases += (f"checkpoint_{number}.pt",)
            if aliases or number == total or _due(number, settings["dataset"]["validate_interval_updates"]):
                figures = _validate(trainer, index, settings, team)
                healthy = watch and watch.validated(number, figures) and not standing.skipped
                if healthy and (standing.best_information is None or figures.information > standing.best_information):
                    standing.best_information, standing.best_updates = figures.information, number
                    aliases += (BEST,)
            elif not stop:
                continue
            if team.leads:
                save(trainer, standing, folder / LAST, aliases)
                tidy(folder, number, standing, keep)
            if stop and number < total:
                return stop
    return 0
