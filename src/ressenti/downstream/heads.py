"""The published protocols' heads: a sequence model and a linear layer, on a clip or along a recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ressenti.corpora.items import Trace
from ressenti.downstream.holdout import Indices
from ressenti.downstream.sequence import Batch, SequenceModel, pad
from ressenti.downstream.smoothing import Clock
from ressenti.downstream.stream import Stream
from ressenti.downstream.training import Stopped, batches, ccc_loss, repeatable, train
from ressenti.results.folds import Fold
from ressenti.results.metrics import Array, Metric, merit
from ressenti.results.protocols import Network, Training

REACH = 0.9
"""The training labels are scaled to span this much of tanh's range, whose ends it cannot reach."""
POOL = 1 << 28
"""Chunks are shuffled among recordings that hold about this many numbers together, so that memory is bounded."""


@dataclass(frozen=True)
class Scaling:
    centre: float = 0
    radius: float = 1

    @staticmethod
    def of(values: Array) -> "Scaling":
        return Scaling(float(values.max() + values.min()) / 2, float(np.ptp(values)) / 2 / REACH or 1)

    def inward(self, values: Array, device: str) -> Tensor:
        return torch.tensor((values - self.centre) / self.radius, dtype=torch.float32, device=device)

    def outward(self, outputs: Tensor) -> Array:
        return np.asarray(outputs.cpu().numpy(), np.float64) * self.radius + self.centre


class Head(nn.Module):
    def __init__(self, inputs: int, classes: int, settings: Network) -> None:
        super().__init__()
        self.sequence = SequenceModel(inputs, settings)
        bounded = settings.tanh and not classes
        self.output = nn.Sequential(nn.Linear(self.sequence.width, classes or 1), *[nn.Tanh()] * bounded)

    def forward(self, batch: Batch, each_frame: bool = False) -> Tensor:
        """(sequences, outputs), or (sequences, frames, outputs)."""
        output: Tensor = self.output(self.sequence(batch) if each_frame else self.sequence.summary(batch))
        return output


@dataclass(frozen=True)
class HeadFit:
    predict: Callable[[int], Array]
    """An item's outputs (1 or steps, outputs). It is computed alone, so no other item can touch even its rounding."""
    stopped: Stopped


def fit_clip_head(
    stream: Stream,
    truth: Array,
    classes: int,
    metric: Metric,
    fold: Fold,
    network: Network,
    training: Training,
    seed: int,
) -> HeadFit:
    """`truth` (items) holds class indices, or values where `classes` is 0."""
    assert fold.dev is not None
    device, scaling = stream.device, Scaling() if classes else Scaling.of(truth[fold.train])
    targets = scaling.inward(truth, device)
    dev = np.array(sorted(fold.dev, key=stream.length))

    def losses() -> Iterator[Tensor]:
        for items in batches(random.permutation(fold.train), training.batch):
            outputs, wanted = head(stream.batch(items)), targets[torch.from_numpy(items).to(device, non_blocking=True)]
            if classes:
                yield nn.functional.cross_entropy(outputs, wanted.long())
            else:
                yield (nn.functional.l1_loss if metric == "mae" else ccc_loss)(outputs[:, 0], wanted)

    @torch.no_grad()
    def outputs(items: Indices) -> Array:
        return scaling.outward(torch.cat([head(stream.batch(part)) for part in batches(items, training.batch)]))

    def predict(item: int) -> Array:
        with repeatable(seed, device):
            return outputs(np.array([item]))

    with repeatable(seed, device) as random:
        head = Head(stream.width, classes, network).to(device)
        stopped = train(
            head, losses, lambda: merit(metric, truth[dev], outputs(dev)), training, f"training seed {seed}"
        )
    return HeadFit(predict, stopped)


def _chunks(times: Array, trace: Trace, seconds: float | None) -> list[slice]:
    """The frames that are rated, in pieces of `seconds`. A short last piece is kept."""
    half = Clock(trace.times).step / 2
    first = min(int(np.searchsorted(times, trace.times[0] - half)), len(times) - 1)
    stop = max(int(np.searchsorted(times, trace.times[-1] + half, "right")), first + 1)
    size = _frames_in(times, seconds)
    return [slice(start, min(start + size, stop)) for start in range(first, stop, size)]


def _frames_in(times: Array, seconds: float | None) -> int:
    return len(times) if seconds is None else max(1, round(seconds / Clock(times).step))


def _pools(stream: Stream, items: Indices, least: int) -> Iterator[list[int]]:
    pool, size = [], 0
    for item in items:
        pool.append(int(item))
        size += stream.length(item) * stream.width
        if size >= POOL and len(pool) % least == 0:
            yield pool
            pool, size = [], 0
    if pool:
        yield pool


def _alike(stream: Stream, items: Indices, room: int) -> list[list[int]]:
    """Batches of recordings of similar length, each holding one recording or at most `room` numbers once padded."""
    groups: list[list[int]] = []
    for item in sorted(map(int, items), key=stream.length, reverse=True):
        if not groups or (len(groups[-1]) + 1) * stream.length(groups[-1][0]) * stream.width > room:
            groups.append([])
        groups[-1].append(item)
    return groups


def fit_trace_head(
    stream: Stream,
    clock: Callable[[int, int], Array],
    traces: Sequence[Trace],
    fold: Fold,
    network: Network,
    training: Training,
    seed: int,
) -> HeadFit:
    """`clock(item, frames)` gives the times of an item's frames. Labels go to those for training, and back to test."""
    assert fold.dev is not None
    device, dev = stream.device, _alike(stream, fold.dev, 0 if network.cell == "transformer" else POOL // 2)
    scaling = Scaling.of(np.concatenate([traces[item].values for item in fold.train]))
    targets, chunks = {}, {}
    for item in map(int, fold.train):
        times = clock(item, stream.length(item))
        targets[item] = scaling.inward(np.interp(times, traces[item].times, traces[item].values), device)
        chunks[item] = _chunks(times, traces[item], training.chunk_seconds)

    def losses() -> Iterator[Tensor]:
        for pool in _pools(
            stream, random.permutation(fold.train), 1 if training.chunk_seconds else training.trace_batch
        ):
            frames = {item: stream[item] for item in pool}
            pieces = [(frames[item][chunk], targets[item][chunk]) for item in pool for chunk in chunks[item]]
            for chosen in batches(random.permutation(len(pieces)), training.trace_batch):
                batch, wanted = (pad([pieces[index][side] for index in chosen]) for side in (0, 1))
                yield ccc_loss(head(batch, each_frame=True)[:, :, 0], wanted.frames, batch.mask)

    @torch.no_grad()
    def outputs(items: Sequence[int]) -> list[Array]:
        batch = stream.batch(items)
        times = [clock(item, stream.length(item)) for item in items]
        if network.cell == "transformer":
            # Attention over a whole call would not fit in memory, nor match the positions that it was trained on.
            pieces = batch.frames[0].split(_frames_in(times[0], training.chunk_seconds))
            found = torch.cat([head(pad([piece]), each_frame=True) for piece in pieces], dim=1)
        else:
            found = head(batch, each_frame=True)
        rows = zip(items, times, scaling.outward(found[:, :, 0]), strict=True)
        return [np.interp(traces[item].times, own, row[: len(own)])[:, None] for item, own, row in rows]

    def predict(item: int) -> Array:
        with repeatable(seed, device):
            return outputs([item])[0]

    def judge() -> float:
        truth = np.concatenate([traces[item].values for group in dev for item in group])
        return merit("ccc", truth, np.concatenate([trace for group in dev for trace in outputs(group)]))

    with repeatable(seed, device) as random:
        head = Head(stream.width, 0, network).to(device)
        stopped = train(head, losses, judge, training, f"training seed {seed}")
    return HeadFit(predict, stopped)
