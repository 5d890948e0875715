"""SUPERB's head for emotion: a learnt weighted sum of the layers, a projection, the mean over time, and a classifier.

Each step is linear, so taking the mean over time first gives the same outputs and the same gradients.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, islice

import numpy as np
import torch
from torch.optim.adam import adam

from ressenti.base.arrays import Array, Indices, Rows
from ressenti.base.errors import InputError
from ressenti.base.progress import progress
from ressenti.downstream.training import batches
from ressenti.tasks.folds import Fold
from ressenti.tasks.protocols import WeightedSum

SEED = 0


def _softmax(logits: Rows) -> Rows:
    """Over the last axis. On arrays this small, SciPy's spends most of its time on checks."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


class WeightedSumHead:
    """All its weights are views of one vector, and so are their gradients.

    The gradients are written out, since autograd would spend most of each of these small updates on its own records.
    """

    def __init__(self, layers: int, width: int, projection: int, classes: int, random: np.random.Generator) -> None:
        shapes = [(layers,), (projection, width), (projection,), (classes, projection), (classes,)]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        self.vector, self.gradient = np.zeros((2, ends[-1]), np.float32)
        self.weights, self._gradients = (
            [part.reshape(shape) for part, shape in zip(np.split(whole, ends[:-1]), shapes, strict=True)]
            for whole in (self.vector, self.gradient)
        )
        # As torch's linear layers start. The layers' logits start at 0.
        for weight, inputs in zip(self.weights[1:], (width, width, projection, projection), strict=True):
            weight[:] = random.uniform(-1, 1, weight.shape) / inputs**0.5

    def _forward(self, means: Rows) -> tuple[Rows, Rows, Rows, Rows]:
        """The layers' shares, their sum, the product of both linear layers, and the classes' probabilities."""
        logits, projector, projector_bias, classifier, classifier_bias = self.weights
        shares = _softmax(logits)
        joined = classifier @ projector
        summed = shares @ means
        outputs = summed @ joined.T + (classifier @ projector_bias + classifier_bias)
        return shares, summed, joined, _softmax(outputs)

    def probabilities(self, means: Rows) -> Rows:
        """Return clips x classes from clips x layers x width."""
        return self._forward(means)[-1]

    def find_gradient(self, means: Rows, labels: Indices) -> None:
        """Set `gradient` to that of these clips' mean cross-entropy."""
        _, projector, projector_bias, classifier, _ = self.weights
        of_logits, of_projector, of_projector_bias, of_classifier, of_classifier_bias = self._gradients
        shares, summed, joined, errors = self._forward(means)
        errors[np.arange(len(labels)), labels] -= 1
        errors /= len(labels)
        of_joined = errors.T @ summed
        of_bias = errors.sum(axis=0)
        np.matmul(classifier.T, of_joined, out=of_projector)
        of_projector_bias[:] = of_bias @ classifier
        of_classifier[:] = of_joined @ projector.T + np.outer(of_bias, projector_bias)
        of_classifier_bias[:] = of_bias
        of_shares = (means @ (errors @ joined)[:, :, None]).sum(axis=(0, 2))
        of_logits[:] = shares * (of_shares - shares @ of_shares)


@dataclass(frozen=True, eq=False)
class WeightedSumFit:
    head: WeightedSumHead
    updates: int
    """Behind the weights that were kept."""
    dev_accuracy: float

    @property
    def layer_weights(self) -> list[float]:
        return list(map(float, _softmax(self.head.weights[0])))

    def predict(self, means: Rows) -> Array:
        """Return each class's probability, from one clip's layers x width."""
        return np.asarray(self.head.probabilities(means[None])[0], np.float64)


def _train_and_dev(fold: Fold, share: float, random: np.random.Generator) -> tuple[Indices, Indices]:
    if fold.dev is not None:
        return fold.train, fold.dev
    shuffled = random.permutation(fold.train)
    kept = max(1, int((1 - share) * len(fold.train)))
    return shuffled[:kept], shuffled[kept:]


def _adam_step(head: WeightedSumHead, rate: float) -> Callable[[], None]:
    """torch's Adam at its defaults, without the optimiser object, whose hooks take longer than the update."""
    vector = torch.from_numpy(head.vector)
    return partial(
        adam,
        params=[vector],
        grads=[torch.from_numpy(head.gradient)],
        exp_avgs=[torch.zeros_like(vector)],
        exp_avg_sqs=[torch.zeros_like(vector)],
        max_exp_avg_sqs=[],
        state_steps=[torch.zeros(())],
        fused=True,
        amsgrad=False,
        beta1=0.9,
        beta2=0.999,
        lr=rate,
        weight_decay=0,
        eps=1e-8,
        maximize=False,
    )


def fit_weighted_sum(means: Rows, truth: Array, classes: int, fold: Fold, settings: WeightedSum) -> WeightedSumFit:
    """Train on one fold, and keep the weights with the best dev accuracy. `means` is items x layers x width."""
    random = np.random.default_rng(SEED)
    labels = truth.astype(np.intp)
    fitted, dev = _train_and_dev(fold, settings.dev_share, random)
    head = WeightedSumHead(means.shape[1], means.shape[2], settings.projection, classes, random)
    step = _adam_step(head, settings.learning_rate)
    stream = (items for _ in count() for items in batches(random.permutation(fitted), settings.batch))
    best = WeightedSumFit(head, 0, -1)
    kept = head.vector.copy()
    with progress("training the weighted sum", settings.updates, "updates") as bar:
        for updates in range(settings.dev_interval, settings.updates + 1, settings.dev_interval):
            for items in islice(stream, settings.dev_interval):
                head.find_gradient(means[items], labels[items])
                if (norm := float(np.linalg.norm(head.gradient))) > settings.clip_norm:
                    head.gradient *= settings.clip_norm / norm
                step()
            if not np.isfinite(head.vector).all():
                raise InputError("the weighted sum diverged. Lower the protocol's learning_rate.")
            accuracy = float(np.mean(head.probabilities(means[dev]).argmax(axis=1) == labels[dev]))
            if accuracy > best.dev_accuracy:
                best = WeightedSumFit(head, updates, accuracy)
                kept = head.vector.copy()
            bar.update(settings.dev_interval)
    head.vector[:] = kept
    return best
