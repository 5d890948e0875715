"""One corpus's classifier on another's test speakers, over negative, neutral and positive (thesis, section 5.1.5)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from typing import get_args

import numpy as np

from ressenti.base.arrays import Array
from ressenti.base.errors import unknown
from ressenti.base.pictures import Grid
from ressenti.corpora.cards import Polarity
from ressenti.stats.metrics import confusion
from ressenti.studies.context import StudyContext
from ressenti.studies.data import StudyTask
from ressenti.studies.pictures import draw_embeddings, draw_grids
from ressenti.studies.run_cache import Runs
from ressenti.studies.schema import Findings, Section
from ressenti.studies.scores import MethodScore, averaged, compared, fold_outputs, score_outputs, section
from ressenti.studies.train_one import HeadRun

POLARITIES: tuple[str, ...] = get_args(Polarity)
FEWEST_POINTS = 10
MOST_POINTS = 1000

Arms = dict[str, dict[str, Runs]]
"""By method, then by corpus: the runs that hold that corpus's classifier."""


def check_polarity(context: StudyContext) -> None:
    classes = {name for corpus in context.corpora for name in corpus.task.info.classes}
    for name in sorted(context.study.polarity.keys() - classes):
        raise unknown("class to give a polarity", name, classes)


def _polarities(context: StudyContext, corpus: StudyTask) -> list[int] | None:
    """The polarity of each of its classes."""
    known = {name: name for name in POLARITIES} | (corpus.card.polarity if corpus.card else {}) | context.study.polarity
    classes = corpus.task.info.classes
    if lacking := [name for name in classes if name not in known]:
        context.remarks.append(
            f"{corpus.name} is left out of the scores across corpora: under 'polarity', say which of "
            f"{', '.join(lacking)} are negative, neutral or positive."
        )
    return [POLARITIES.index(known[name]) for name in classes] if classes and not lacking else None


def _cell(
    method: str, runs: Runs, classifier: StudyTask, corpus: StudyTask, signs: Mapping[StudyTask, list[int]]
) -> MethodScore:
    """The classifier chooses among its own classes. Only then are its choice and the label given their polarities."""
    task = corpus.task
    labels = [POLARITIES[signs[corpus][int(label)]] for label in corpus.truth]
    items = [replace(item, label=label) for item, label in zip(task.items, labels, strict=True)]
    polar = replace(task, info=task.info.model_copy(update={"classes": POLARITIES}), items=items)
    votes = np.eye(len(POLARITIES))[signs[classifier]]  # its classes x polarities

    def outputs(fold: int) -> Array:
        return np.asarray(votes[fold_outputs(runs, classifier, corpus, fold).argmax(axis=2)])

    return replace(score_outputs(corpus, polar, method, outputs), classifier=classifier.name)


def _shares(
    classifier: StudyTask, corpus: StudyTask, counts: Array, rows: tuple[str, ...], columns: tuple[str, ...]
) -> Grid:
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return Grid(f"{classifier.name}'s classifier on {corpus.name}", shares, rows, columns, "true", "predicted")


def _confusion(runs: Runs, classifier: StudyTask, corpus: StudyTask) -> Grid:
    rows = corpus.task.info.classes
    columns = classifier.task.info.classes
    counts = np.zeros((len(rows), len(columns)))
    for number, fold in enumerate(corpus.folds):
        chosen = fold_outputs(runs, classifier, corpus, number)[:, fold.test].argmax(axis=2)  # seeds x items
        np.add.at(counts, (corpus.truth[fold.test].astype(int), chosen), 1)
    return _shares(classifier, corpus, counts, rows, columns)


def _on_average(cells: Mapping[tuple[StudyTask, StudyTask], list[MethodScore]]) -> Section:
    """Set the method against its baseline over all classifiers: on their own corpus, then on the others."""
    groups = {
        "own corpus": [pair for (classifier, corpus), pair in cells.items() if classifier is corpus],
        "other corpora": [pair for (classifier, corpus), pair in cells.items() if classifier is not corpus],
    }
    means = [[averaged(name, arm) for arm in zip(*pairs, strict=True)] for name, pairs in groups.items()]
    rows = [one for pair in means for one in pair]
    return compared("The mean over classifiers", rows, [(method, baseline) for baseline, method in means])


def across(context: StudyContext, arms: Arms, findings: Findings) -> None:
    """Add the scores and pictures. `arms` holds the baseline, then the method."""
    classed = [corpus for corpus in context.corpora if corpus.task.info.classes]
    if not classed:
        return
    for method, runs in arms.items():
        grids = [[_confusion(runs[one.name], one, other) for other in classed] for one in classed]
        title = f"{method}: each corpus's classifier on each corpus's test speakers, % of the true class"
        findings.files[f"confusion.{method}.png"] = partial(draw_grids, title, grids)
    signs = {corpus: found for corpus in classed if (found := _polarities(context, corpus))}
    if len(signs) < 2:
        return
    cells = {
        (one, other): [_cell(method, runs[one.name], one, other, signs) for method, runs in arms.items()]
        for one, other in product(signs, signs)
    }
    title = "Across corpora: negative, neutral or positive"
    names = tuple(corpus.name for corpus in signs)
    pairs = [(method, baseline) for baseline, method in cells.values()]
    findings.sections.append(section(title, [one for pair in cells.values() for one in pair], pairs))
    findings.sections.append(_on_average(cells))
    floors = ", ".join(f"{100 / len(set(own)):.1f} on {corpus.name}" for corpus, own in signs.items())
    context.remarks.append(f"Across corpora, chance is a UAR of {floors}.")
    matrices = []
    for place, method in enumerate(arms):
        scores = np.array([[100 * cells[one, other][place].estimate.value for other in signs] for one in signs])
        matrices.append(Grid(method, scores, names, names, "classifier", "test speakers", digits=1))
        counts = {pair: confusion(cell[place].statistics.sum(axis=(0, 1))) for pair, cell in cells.items()}
        grids = [[_shares(one, other, counts[one, other], POLARITIES, POLARITIES) for other in signs] for one in signs]
        findings.files[f"polarity.{method}.png"] = partial(draw_grids, f"{method}: % of the true polarity", grids)
    findings.files["across.png"] = partial(draw_grids, f"{title} (UAR %)", [matrices])


def embeddings(context: StudyContext, method: str, run: HeadRun, findings: Findings) -> None:
    """Add a UMAP of the first fold's test speakers."""
    if find_spec("umap") is None:
        context.remarks.append("For a picture of the embeddings, run in Ressenti's checkout: pip install '.[umap]'")
        return
    random = np.random.default_rng(0)
    rows = []
    labels = []
    names = []
    for corpus in context.corpora:
        items = np.sort(random.permutation(corpus.folds[0].test)[:MOST_POINTS])
        rows.append(run.embeddings[corpus.name][items])
        labels += [corpus.task.items[item].label if corpus.task.info.classes else "(a value)" for item in items]
        names += [corpus.name] * len(items)
    if len(names) >= FEWEST_POINTS:
        seed = context.training.seeds[0]
        title = f"{method}: UMAP of the emotion embeddings\ntest speakers of the first fold, seed {seed}"
        findings.files[f"umap.{method}.png"] = partial(draw_embeddings, title, np.vstack(rows), labels, names)
