"""One embedding of a clip with a classifier per target, and how it is trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn

from ressenti.downstream.heads import Scaling
from ressenti.downstream.holdout import Indices
from ressenti.downstream.training import Stopped, batches, ccc_loss, train
from ressenti.results.metrics import Array, Metric, skill, statistics
from ressenti.results.protocols import Training
from ressenti.studies.readers import Known, Reader
from ressenti.studies.tuning import Blocks


@dataclass(frozen=True, eq=False)
class Target:
    """What one classifier learns: a corpus's labels, or who speaks."""

    truth: Array
    """For each of the study's items: a class's index, or a value where `classes` is 0. Read on train and dev only."""
    classes: int
    metric: Metric
    train: Indices
    dev: Indices

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling() if self.classes else Scaling.of(self.truth[self.train])


class Learner(nn.Module):
    def __init__(self, readers: Sequence[Reader | Known], targets: Sequence[Target], tanh: bool) -> None:
        super().__init__()
        width, first = sum(reader.width for reader in readers), readers[0]
        assert isinstance(first, Reader)
        self.readers, self.targets, self.stream = nn.ModuleList(readers), targets, first.streams[0]
        self.classifiers = nn.ModuleList(
            nn.Sequential(nn.Linear(width, target.classes or 1), *[nn.Tanh()] * (tanh and not target.classes))
            for target in targets
        )
        self._wanted = [target.scaling.inward(target.truth, self.stream.device) for target in targets]
        self.to(self.stream.device)

    def forward(self, items: Indices) -> Tensor:
        return torch.cat([reader(items) for reader in self.readers], dim=1)

    def loss(self, place: int, items: Indices) -> Tensor:
        target, outputs = self.targets[place], self.classifiers[place](self(items))
        wanted = self._wanted[place][torch.from_numpy(items).to(self.stream.device, non_blocking=True)]
        if target.classes:
            return nn.functional.cross_entropy(outputs, wanted.long())
        return (nn.functional.l1_loss if target.metric == "mae" else ccc_loss)(outputs[:, 0], wanted)

    @torch.no_grad()
    def embed(self, items: Indices, batch: int) -> Tensor:
        """(items, width), computed in batches of similar length."""
        order = np.argsort([self.stream.length(item) for item in items], kind="stable")
        states = torch.cat([self(part) for part in batches(items[order], batch)])
        return states[torch.from_numpy(np.argsort(order)).to(states.device)]

    @torch.no_grad()
    def outputs(self, place: int, states: Tensor) -> Array:
        """(items, outputs): each class's probability, or one value."""
        target, outputs = self.targets[place], self.classifiers[place](states)
        return target.scaling.outward(outputs.double().softmax(dim=1) if target.classes else outputs)

    def dev_statistics(self, place: int, batch: int) -> Array:
        target = self.targets[place]
        outputs, chance = self.outputs(place, self.embed(target.dev, batch)), np.median(target.truth[target.train])
        return statistics(target.metric, target.truth[target.dev], outputs, float(chance))


def oversampled(items: Indices, size: int, random: np.random.Generator) -> Indices:
    """`size` items in a random order. No item comes again until every one has come."""
    return np.concatenate([random.permutation(items) for _ in range(-(-size // len(items)))])[:size]


def _optimiser(model: nn.Module, rate: float) -> torch.optim.Optimizer:
    """The encoder's weights, if any learn, are the second group."""
    tuned = dict.fromkeys(one for part in model.modules() if isinstance(part, Blocks) for one in part.parameters())
    groups = [[one for one in model.parameters() if one not in tuned], list(tuned)]
    return torch.optim.Adam([{"params": group} for group in groups if group], lr=rate, fused=True)


def teach(
    learner: Learner,
    training: Training,
    encoder_rate: float,
    random: np.random.Generator,
    description: str,
    companion: Learner | None = None,
) -> Stopped:
    """Each update takes a batch of every target. A `companion` has an update of its own before each.

    The epoch that is kept is the best on dev, all targets counting equally from chance (0) to perfect (1).
    """
    model = nn.ModuleList([learner, *filter(None, [companion])])
    optimiser, updates = _optimiser(model, training.learning_rate), count(1)
    size = max(len(target.train) for target in learner.targets)

    def epoch(target: Target) -> Iterator[Indices]:
        return batches(oversampled(target.train, size, random), training.batch)

    def losses() -> Iterator[Tensor]:
        aside = epoch(companion.targets[0]) if companion else iter(())
        for parts in zip(*map(epoch, learner.targets), strict=True):
            # The encoder's rate rises through the first epoch, while the head's gradients are still noise.
            for group in optimiser.param_groups[1:]:
                group["lr"] = encoder_rate * min(1, next(updates) * training.batch / size)
            if companion:
                yield companion.loss(0, next(aside))
            yield torch.stack([learner.loss(place, items) for place, items in enumerate(parts)]).mean()

    def judge() -> float:
        scores = [
            skill(target.metric, learner.dev_statistics(place, training.batch))
            for place, target in enumerate(learner.targets)
        ]
        return float(np.mean(scores))

    return train(model, losses, judge, training, description, optimiser)
