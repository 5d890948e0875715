"""Distillation: from altered speech, the student predicts frozen teachers' features of the original."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ressenti.audio.alterations import through_random_channel
from ressenti.audio.decoding import Wave
from ressenti.encoders.networks.products import dense
from ressenti.encoders.windows import LONGEST
from ressenti.pretrain.data.index import Paths, SegmentIndex, Table
from ressenti.pretrain.fairseq import compat
from ressenti.pretrain.fairseq.model import Student
from ressenti.pretrain.fairseq.settings import Settings, count_frames, frame_geometry
from ressenti.pretrain.objectives.interface import Log
from ressenti.pretrain.objectives.pieces import cut_pieces, played
from ressenti.pretrain.objectives.targets import Example, Halves, Targets, projection_of
from ressenti.pretrain.objectives.teachers import Teacher, read_teachers, save_teachers
from ressenti.pretrain.recipe import Recipe
from ressenti.pretrain.train.batches import Batch, Batches
from ressenti.pretrain.train.schedule import BatchPlan

TEACHERS = "teachers.npz"
"""In a run's folder: its teachers, and the projections that make their layers targets."""
PANELS = {
    "loss": "Loss",
    "frame_error": "Unexplained share of the targets' variance",
    "mean_error": "The same, of each clip's mean",
    "shift": "Shift of a clip's moments when it is altered",
}
REMEDIES = {
    "chance": "The student still predicts its teacher no better than a constant would. Try another optimization.lr "
    "(most often a lower one) or model.layer_norm_first=true; and check that the audio is speech."
}


def at_frames(targets: Halves, places: np.ndarray) -> Tensor:
    """Return a teacher's frames x components at places that may lie between its frames, or beyond its ends."""
    frames = torch.from_numpy(targets)
    places = places.clip(0, len(frames) - 1)
    before = places.astype(np.int64)
    if (places == before).all():
        return frames[before]
    after = np.minimum(before + 1, len(frames) - 1)
    shares = torch.from_numpy(places - before).float()[:, None]
    return frames[before].float().lerp(frames[after].float(), shares).half()


class _Pieces(Batches):
    def wave(self, row: int) -> Wave:
        return played(self.read(row, 0, int(self.rows["recorded"][row])), self.rows[row])


class TaughtBatches(_Pieces):
    """Altered crops of the pieces, after their originals if invariance counts, and the targets at each frame."""

    def __init__(self, pieces: Table, paths: Paths, settings: Settings, targets: Targets, recipe: Recipe) -> None:
        super().__init__(pieces, paths, settings)
        self.model = settings["model"]
        self.targets = targets
        self.recipe = recipe
        self.hop, self.centre = frame_geometry(self.model)

    def _aligned(self, examples: Sequence[Example], offsets: Sequence[int], samples: int) -> list[Tensor]:
        """For each teacher: clips x frames x components."""
        centres = self.centre + self.hop * np.arange(count_frames(self.model, samples))
        aligned = []
        for number, teacher in enumerate(self.targets.teachers):
            places = [(offset + centres - teacher.centre) / teacher.hop for offset in offsets]
            clips = [at_frames(one.targets[number], at) for one, at in zip(examples, places, strict=True)]
            aligned.append(torch.stack(clips))
        return aligned

    def make(self, draw: BatchPlan) -> Batch:
        random = np.random.default_rng(draw.seed)
        spare = self.rows["samples"][draw.rows].astype(np.int64) - draw.samples
        offsets = (self.hop * random.integers(0, spare // self.hop + 1)).tolist()
        examples = [self.targets.cached(self.rows[row]) or Example(self.wave(row), ()) for row in draw.rows]
        crops = [one.wave[offset : offset + draw.samples] for one, offset in zip(examples, offsets, strict=True)]
        altered = [through_random_channel(crop, random, self.recipe.alterations) for crop in crops]
        source = self.source([*crops, *altered] if self.recipe.invariance else altered)
        batch: Batch = {"source": source, "seed": draw.seed, "samples": len(crops) * draw.samples}
        if all(example.targets for example in examples):
            return batch | {"targets": self._aligned(examples, offsets, draw.samples)}
        return batch | {"untaught": (draw.rows.tolist(), examples, offsets)}

    def finish(self, batch: Batch) -> Batch:
        """Run the teachers on what the cache lacked."""
        if "untaught" not in batch:
            return batch
        rows, examples, offsets = batch.pop("untaught")
        waves = {row: example.wave for row, example in zip(rows, examples, strict=True) if not example.targets}
        computed = self.targets.computed([self.rows[row] for row in waves], list(waves.values()))
        taught = dict(zip(waves, computed, strict=True))
        examples = [taught.get(row, example) for row, example in zip(rows, examples, strict=True)]
        return batch | {"targets": self._aligned(examples, offsets, batch["source"].shape[1])}


def moment_shift(layer: Tensor) -> Tensor:
    """Return how far alteration moves each clip's mean and deviation, beside how far clips lie from each other.

    `layer` is clips x frames x width: the originals, then their altered copies. 0 is no shift, and about 1 is a copy
    that is no nearer to its original than to any other clip.
    """
    mean = layer.mean(dim=1, keepdim=True)
    deviation = ((layer - mean).square().mean(dim=1) + 1e-8).sqrt()
    original, altered = torch.stack([mean[:, 0], deviation], dim=1).chunk(2)  # clips x 2 x width
    shift = (altered - original).square().mean(dim=0)
    spread = shift + 4 * (original - original.mean(dim=0)).square().mean(dim=0)
    # So few clips give a rough spread, which is drawn a little towards that of the other channels.
    return (3 * shift / (0.8 * spread + 0.2 * spread.mean(dim=1, keepdim=True) + 1e-12)).mean()


class DistillationLoss(nn.Module):
    """A linear head for each learnt layer, under a squared error on each frame; and the shift of every layer."""

    def __init__(self, teachers: Sequence[Teacher], width: int, invariance: float, autocast: bool) -> None:
        super().__init__()
        self.teachers = teachers
        self.invariance = invariance
        self.autocast = autocast
        self.layers = [layer for teacher in teachers for layer in teacher.student_layers]
        self.heads = nn.ModuleList(nn.Linear(width, one.components) for one in teachers for _ in one.layers)
        for weight in self.parameters():  # so the loss starts as that of a constant
            nn.init.zeros_(weight)

    def forward(self, model: Any, batch: Batch) -> tuple[Tensor, int, Tensor]:
        by_teacher = zip(self.teachers, batch["targets"], strict=True)
        targets = [part for teacher, joined in by_teacher for part in joined.split(teacher.components, dim=2)]
        with torch.autocast(batch["source"].device.type, torch.bfloat16, enabled=self.autocast):
            layers = model(batch["source"])
            normed = [functional.layer_norm(layers[layer], layers[layer].shape[2:]) for layer in self.layers]
            predictions = [dense(head, x) for head, x in zip(self.heads, normed, strict=True)]
        terms = []
        for prediction, halves in zip(predictions, targets, strict=True):
            target = halves.float()[None]  # 1 x clips x frames x components
            error = prediction.view(-1, *halves.shape) - target  # the first axis is for originals and copies
            parts = error, error.detach().mean(dim=2), target, target.mean(dim=2)
            terms.append(torch.stack([part.square().mean() for part in parts]))
        means = torch.stack(terms).mean(dim=0)
        compares = self.invariance and len(targets[0]) > 1  # a single clip has no spread
        shifts = [moment_shift(layer) for layer in layers] if compares else [means.new_zeros(())]
        shift = torch.stack(shifts).mean()
        loss = means[0] + self.invariance * shift
        frames = layers[0].shape[0] * layers[0].shape[1]
        return frames * loss, frames, frames * torch.cat([loss[None], shift[None], means]).detach()


@dataclass(frozen=True)
class DistillationMetrics:
    loss: float
    frame_error: float
    """The squared error over the frames, as a share of a constant's: 1 is chance, and 0 the teacher itself."""
    mean_error: float
    """The same, for each clip's mean over its frames."""
    shift: float
    """The mean of the layers' `moment_shift`, or 0 where invariance does not count."""

    @property
    def score(self) -> float:
        return -self.loss

    @property
    def in_full(self) -> str:
        return f"{self}, and {1 - self.mean_error:.1%} of each clip's mean"

    def __str__(self) -> str:
        return f"loss {self.loss:.3f}, {1 - self.frame_error:.1%} of the targets' variance explained"


def _pieces(segments: Table, recipe: Recipe, settings: Settings, copies: int) -> Table:
    return cut_pieces(segments, min(settings["task"]["max_sample_size"], LONGEST), recipe.speeds, copies)


def write_teachers(
    teachers: Sequence[Teacher],
    recipe: Recipe,
    settings: Settings,
    index: SegmentIndex,
    folder: Path,
    device: str,
    precision: str,
) -> None:
    """Fit the projections of a new run's teachers, and write them into its folder."""
    pieces = _Pieces(_pieces(index.train, recipe, settings, copies=1), index.paths, settings)
    projections = [projection_of(teacher, pieces.rows, pieces.wave, device, precision) for teacher in teachers]
    save_teachers(teachers, projections, folder / TEACHERS)


class Distillation:
    def __init__(self, recipe: Recipe, settings: Settings, folder: Path, device: str, precision: str) -> None:
        self.recipe = recipe
        self.settings = settings
        self.panels = PANELS
        self.remedies = REMEDIES
        teachers, projections = read_teachers(folder / TEACHERS)
        for number, given in enumerate(recipe.teachers):
            if Path(teachers[number].model).is_absolute():  # it may have moved
                teachers[number] = replace(teachers[number], model=given.model)
        self.targets = Targets(teachers, projections, device, precision)
        self.remark = " It is slower at first, until its teacher has encoded each piece of speech once."

    def build(self, model_settings: Any, bfloat16: bool, recompute: bool) -> tuple[Any, nn.Module]:
        model = compat.build_model(Student, model_settings)
        model.recompute = recompute
        width = model_settings.encoder_embed_dim
        return model, DistillationLoss(self.targets.teachers, width, self.recipe.invariance, bfloat16)

    def examples(self, index: SegmentIndex) -> SegmentIndex:
        train = _pieces(index.train, self.recipe, self.settings, self.recipe.copies)
        valid = _pieces(index.valid, self.recipe, self.settings, copies=1)
        optimization = self.settings["optimization"]
        drawn = optimization["max_update"] * optimization["update_freq"][0] * self.settings["dataset"]["max_tokens"]
        self.targets.budget(min(drawn, int(train["samples"].sum())) + int(valid["samples"].sum()))
        return replace(index, train=train, valid=valid)

    def batches(self, rows: Table, paths: Paths, reread: bool) -> Batches:
        return TaughtBatches(rows, paths, self.settings, self.targets, self.recipe)

    @staticmethod
    def metrics(logs: Sequence[Log]) -> DistillationMetrics:
        sums = torch.stack([log["terms"] for log in logs]).sum(0).double()
        loss, shift, frame_error, mean_error, frame_power, mean_power = sums
        frames = float(sum(log["frames"] for log in logs))
        figures = loss / frames, frame_error / frame_power, mean_error / mean_power, shift / frames
        return DistillationMetrics(*map(float, figures))

    @staticmethod
    def diagnose(metrics: DistillationMetrics) -> str | None:
        return "chance" if metrics.frame_error > 0.98 else None
