"""Fitting one probe to several corpora. Held-out speakers set its confidence, and held-out corpora its trust abroad."""

import numpy as np

from ressenti.base.arrays import Array, Indices
from ressenti.benchmark.inputs import Inputs
from ressenti.downstream.linear_corpora import fit_pool
from ressenti.recogniser.calibration import answers, calibrate, with_trust
from ressenti.recogniser.checking import check_answers
from ressenti.recogniser.description import Calibration
from ressenti.recogniser.familiarity import density_arrays
from ressenti.recogniser.probes import Probes, examples_of
from ressenti.results.units import truths
from ressenti.tasks.folds import Fold
from ressenti.tasks.protocols import Ridge


def pooled_probes(inputs: Inputs, settings: Ridge, corpora: Indices, recorded: int) -> Probes:
    """`corpora` gives each item's corpus. Items past the first `recorded` are copies, and are never tested."""
    task, examples = inputs.task, examples_of(inputs, recorded, corpora)
    truth, rows = np.concatenate(truths(task)), np.arange(len(corpora))
    groups = np.zeros(len(rows), int)
    for number, fold in enumerate(task.folds):
        groups[np.setdiff1d(rows, fold.train)] = number
    fit = fit_pool(inputs.layer_moments, inputs.layers, truth.astype(int), corpora, groups, settings)

    abroad = [
        Fold(rows[corpora != corpus], rows[:recorded][corpora[:recorded] == corpus]) for corpus in np.unique(corpora)
    ]
    from_own, from_others = np.zeros(len(rows)), np.zeros(len(rows))
    for folds, remoteness in ((task.folds, from_own), (abroad, from_others)):
        for fold in folds:
            remoteness[fold.test] = examples.remoteness(fold.train, fold.test)

    def calibrated(items: Indices) -> Calibration:
        """From these recorded clips alone."""
        mix, outputs = calibrate(fit.without_group[None, items], truth[items]), fit.without_corpus[None, items]
        return with_trust(mix, outputs, truth[items], from_others[items], corpora[items])

    def tested(fold: Fold, outputs: Array, remoteness: Array) -> Array:
        mix = calibrated(fold.train[fold.train < recorded])
        return answers(mix, outputs[None, fold.test], remoteness[fold.test])

    home = np.concatenate([tested(fold, fit.without_group, from_own) for fold in task.folds])
    check = check_answers(task, task.folds, home, from_own[np.concatenate([fold.test for fold in task.folds])])
    transfer = [
        check_answers(task, [fold], tested(fold, fit.without_corpus, from_others), from_others[fold.test])
        for fold in abroad
    ]
    learnt = examples.learn(rows)
    arrays = {f"speech.{part}": array for part, array in vars(fit.probe).items()} | density_arrays(learnt)
    limits = tuple(one.limits for one in learnt)
    return Probes(arrays, {"speech": check}, {"speech": calibrated(rows[:recorded])}, None, limits, transfer)
