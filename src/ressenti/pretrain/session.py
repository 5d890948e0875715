"""One launch of a run on this machine's devices, whether it starts the run or resumes it."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch

from ressenti.base.errors import InputError
from ressenti.base.progress import note
from ressenti.checkpoints.record import LAST, TWIN
from ressenti.encoders.device import choose_device
from ressenti.pretrain.hardware import has_bfloat16, reuse_freed_memory
from ressenti.pretrain.index import load_index
from ressenti.pretrain.loop import train
from ressenti.pretrain.model import stock_settings
from ressenti.pretrain.origin import load_weights
from ressenti.pretrain.planning import Plan, check, configure, make_plan, write_plan
from ressenti.pretrain.plugin import build_trainer
from ressenti.pretrain.processes import Team, joined
from ressenti.pretrain.request import Order
from ressenti.pretrain.run_folder import INDEX, Run, holding, started_run, write_run
from ressenti.pretrain.saving import Standing, restore, save, tidy
from ressenti.pretrain.settings import Settings


def placed(settings: Settings, device: torch.device, team: Team) -> Settings:
    spread = {"distributed_world_size": team.size, "distributed_rank": team.rank, "device_id": device.index or 0}
    return settings | {
        "common": settings["common"] | {"cpu": device.type == "cpu"},
        "distributed_training": settings["distributed_training"] | spread,
    }


def check_size(settings: Settings, processes: int) -> None:
    if processes > (batches := settings["optimization"]["update_freq"][0]):
        raise InputError(
            f"an update of this recipe has {batches} batch(es), too few for {processes} processes. Use fewer, or split "
            "the update finer: divide dataset.max_tokens and multiply optimization.update_freq by the same number."
        )


def _check_team(settings: Settings, device: torch.device, team: Team) -> None:
    check_size(settings, team.size)
    batches = settings["optimization"]["update_freq"][0]
    if settings["common"]["fp16"] and device.type == "cpu":
        raise InputError("common.fp16 needs a GPU. Leave it out.")
    if team.size == 1 and device.type == "cuda" and (gpus := torch.cuda.device_count()) > 1 and batches > 1:
        note(
            f"Using one GPU of {gpus}. For all: torchrun --standalone --nproc-per-node {gpus} -m ressenti pretrain ..."
        )


def _write_twin(plan: Plan, folder: Path) -> None:
    """On the CPU, so that it is the same whatever the device."""
    alone = placed(plan.settings, torch.device("cpu"), Team())
    trainer = build_trainer(alone, bfloat16=False)
    if plan.origin:
        load_weights(trainer.get_model(), plan.origin)
    save(trainer, Standing(), folder / TWIN)


def run(order: Order, folder: Path, identity: dict[str, Any]) -> tuple[int, int, bool]:
    """The updates saved so far, the signal that stopped the run early or else 0, and whether this process leads."""
    assert order.recipe
    device = torch.device(choose_device("cpu" if order.content["fairseq"].get("common.cpu") else order.request.device))
    with joined(device) as team, ExitStack() as stack:

        def prepare() -> Settings:
            started = started_run(folder, identity)
            checked = None if started else check(order)
            settings = checked.settings if checked else configure(order, started.inherited if started else {})
            _check_team(settings, device, team)
            plan = make_plan(order, checked) if checked else None
            stack.enter_context(holding(folder))
            if plan and not started_run(folder, identity):  # another launch may have got there in the meantime
                write_run(Run(identity=identity, inherited=plan.inherited), folder)
                write_plan(plan, order.name, folder)
                _write_twin(plan, folder)
            return settings

        settings = placed(team.from_leader(prepare), device, team)
        stock, asked = stock_settings(settings), order.recipe.precision
        bfloat16 = not stock and (has_bfloat16(device) if asked == "auto" else asked != "float32")
        trainer = build_trainer(settings, bfloat16)
        standing = restore(trainer, folder / (LAST if (folder / LAST).is_file() else TWIN))
        if team.leads:
            done, size = trainer.get_num_updates(), sum(weight.numel() for weight in trainer.get_model().parameters())
            tidy(folder, done, standing, settings["checkpoint"])
            precision = "bfloat16" if bfloat16 else "float16" if settings["common"]["fp16"] else "float32"
            note(
                (f"Resuming at update {done:,}" if done else "Starting")
                + f": {size / 1e6:.2f}M parameters, in {precision}, on {team.size} x {device.type}."
                + (f" Because of {', '.join(stock)}, fairseq's own, slower forward pass is used." if stock else "")
            )
        if device.type == "cpu":
            reuse_freed_memory()
        stopped = train(trainer, standing, folder, load_index(folder / INDEX), settings, team)
        return trainer.get_num_updates(), stopped, team.leads
