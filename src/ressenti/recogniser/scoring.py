"""Scoring a saved recogniser on labelled audio."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ressenti.audio.checking import check_audio
from ressenti.audio.decoding import read_audio
from ressenti.base.declarations import Declaration
from ressenti.base.errors import InputError
from ressenti.base.progress import note, progress
from ressenti.corpora.items import Item
from ressenti.encoders.features import features
from ressenti.encoders.interface import Encoder
from ressenti.encoders.pooling import Moments
from ressenti.recogniser.checking import check_answers
from ressenti.recogniser.description import Check
from ressenti.recogniser.recogniser import Recogniser, load_recogniser
from ressenti.tasks.folds import testing_all
from ressenti.tasks.loading import load_own_corpus
from ressenti.tasks.tables import GivenTask
from ressenti.tasks.task import Task
from ressenti.tasks.tracks import tested_items


class RecogniserScore(Declaration):
    task: str
    check: Check
    """Over the clips that got an answer."""
    unanswered: int
    """Clips in which no speech was found."""
    remarks: tuple[str, ...]


def _scorable(recogniser: Recogniser, task: Task, remarks: list[str]) -> list[Item]:
    description, items = recogniser.description, tested_items(task)
    if task.info.kind != description.kind:
        raise InputError(f"{task.info.name} is a {task.info.kind} task, and this recogniser is {description.kind}.")
    if task.info.kind == "continuous":
        raise InputError("--task scores classes and values. For ratings over time, use the check that `fit` printed.")
    if not description.classes:
        return items
    labels, known = {str(item.label) for item in items}, set(description.classes)
    if len(labels & known) < 2:
        raise InputError(
            f"{task.info.name} has the classes {', '.join(sorted(labels))}, and this recogniser knows "
            f"{', '.join(description.classes)}. They must share two or more, and are matched by name."
        )
    if labels - known:
        remarks.append(f"Left out, as the recogniser does not know them: {', '.join(sorted(labels - known))}.")
    if known - labels:
        remarks.append(f"No clip is {' or '.join(sorted(known - labels))}, so such an answer is always wrong.")
    return [item for item in items if item.label in known]


def score_recogniser(
    recogniser: str | Path | Recogniser,
    given: GivenTask,
    *,
    model: str | Path | Encoder | None = None,
    text_model: str | Path | None = None,
    device: str | None = None,
) -> RecogniserScore:
    """Judge each of a task's clips whole, from speech alone. A task with a split gives only its test clips."""
    task, remarks = load_own_corpus(given, folded=False), list[str]()
    if not isinstance(recogniser, Recogniser):
        recogniser = load_recogniser(recogniser, model=model, text_model=text_model, device=device)
    items = _scorable(recogniser, task, remarks)
    sounds = check_audio([item.clip for item in items])
    if fitted_on := recogniser.count_fitted_on(sounds):
        remarks.append(f"The recogniser was fitted on {fitted_on:,} of these clips, so this score is too high.")
    spoken = []
    with progress("finding speech", len(items), "clips") as bar:
        for row, item in enumerate(items):
            spoken += [row] if recogniser.has_speech(read_audio(item.clip)) else []
            bar.update()
    if not spoken:
        raise InputError(f"no speech was found in any clip of {task.info.name}.")
    note(f"scoring {recogniser.folder} on {task.info.name}")
    kept = [items[row] for row in spoken]
    moments = features(recogniser.encoder, [item.clip for item in kept], Moments(), [sounds[row] for row in spoken])
    heard = [recogniser.hear_moments(one, sound.seconds) for one, sound in zip(moments, moments.sounds, strict=True)]
    remoteness = np.array([one.remoteness for one in heard]) if recogniser.description.limits else None
    found = np.array([recogniser.answer(one) for one in heard])
    tested = replace(task, items=kept, info=task.info.model_copy(update={"classes": recogniser.description.classes}))
    if task.metric == "mae":
        tested = replace(tested, spec=task.spec.model_copy(update={"metric": "ccc"}))  # MAE's chance needs training
    check = check_answers(tested, [testing_all(len(kept))], found, remoteness)
    return RecogniserScore(task=task.info.name, check=check, unanswered=len(items) - len(kept), remarks=tuple(remarks))
