"""A study's tasks, checked, each with the folds on which its heads are trained, stopped and tested."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations, cycle, permutations, product

import numpy as np

from ressenti.base.arrays import Array
from ressenti.base.errors import InputError, raise_together
from ressenti.base.files import digest
from ressenti.corpora.cards import Card
from ressenti.studies.spec import Split, Study
from ressenti.tasks.checks import CheckedTask, checked_tasks
from ressenti.tasks.folds import Fold, holding_out, with_dev
from ressenti.tasks.people import card_of, shared_speakers
from ressenti.tasks.task import Task, truths
from ressenti.text.edit_distance import normalise

MOST_LEFT_OUT = 100
SENTENCE_GROUPS = 3


@dataclass(frozen=True, eq=False)
class StudyTask:
    job: CheckedTask
    card: Card | None
    """None for a table."""
    folds: list[Fold]
    """Each has a dev set."""
    first: int
    """Where its items start, once all the study's are joined."""

    @property
    def task(self) -> Task:
        return self.job.task

    @property
    def name(self) -> str:
        return self.task.info.name

    @property
    def items(self) -> range:
        """Among all the study's."""
        return range(self.first, self.first + len(self.task.items))

    @cached_property
    def truth(self) -> Array:
        """All its items' labels, joined: one per clip, or one per step."""
        return np.concatenate(truths(self.task))

    @cached_property
    def spans(self) -> list[slice]:
        """Each item's place in `truth`."""
        edges = [0, *accumulate(map(len, truths(self.task)))]
        return list(map(slice, edges, edges[1:]))

    @cached_property
    def key(self) -> str:
        """The digest of all in it that a head can learn from."""
        task = self.task
        content = hashlib.sha256(self.truth.tobytes())
        if task.info.kind == "continuous":
            for item in task.items:
                content.update(item.traces[task.target].times.tobytes())
        people = [[item.speaker, item.voice, item.turns] for item in task.items]
        return digest([task.info.kind, task.metric, self.job.audio_digest, content.hexdigest(), people])


def _sentences(task: Task) -> list[str]:
    """Each item's text, whatever its case and punctuation."""
    return [" ".join(normalise(item.text or "")) for item in task.items]


def _by_sentence(task: Task, folds: Sequence[Fold]) -> list[Fold]:
    """Cross the folds with groups of sentences, so that a head never learns from the words that it is tested on."""
    sentences = _sentences(task)
    distinct = sorted(set(sentences))
    if "" in distinct or len(distinct) < SENTENCE_GROUPS:
        raise InputError(
            f"'split: sentences' needs a text for every item, and {SENTENCE_GROUPS} different ones or more. "
            f"{task.info.name} has {sentences.count(''):,} items with none, "
            f"and {len(set(distinct) - {''}):,} sentences."
        )
    groups = np.searchsorted(distinct, sentences) % SENTENCE_GROUPS
    crossed = []
    for fold, group in product(folds, range(SENTENCE_GROUPS)):
        assert fold.dev is not None
        train, dev = (side[groups[side] != group] for side in (fold.train, fold.dev))
        test = fold.test[groups[fold.test] == group]
        if not len(test):
            continue
        if not len(train) or not len(dev):
            raise InputError(f"{task.info.name} has too few sentences for each speaker to hold some out.")
        crossed.append(Fold(train, test, dev))
    return crossed


def study_folds(task: Task, split: Split) -> list[Fold]:
    if split == "published":
        return [task.published]
    speakers = [item.speaker.lower() for item in task.items]
    if split != "leave-one-out":
        folds = [with_dev(fold, speakers) for fold in task.folds]
        return _by_sentence(task, folds) if split == "sentences" else folds
    if not 3 <= len(names := sorted(set(speakers))) <= MOST_LEFT_OUT:
        raise InputError(
            f"{task.info.name} has {len(names):,} speakers, and leaving one out at a time takes 3 to {MOST_LEFT_OUT}. "
            "Choose 'split: folds'."
        )
    return [with_dev(holding_out(speakers, [name]), speakers) for name in names]


def _overlaps(corpora: Sequence[StudyTask]) -> list[str]:
    """What one task tests must not train the shared head through another."""
    problems = []
    for one, other in combinations(corpora, 2):
        files = [{item.clip.path.resolve() for item in corpus.task.items} for corpus in (one, other)]
        sounds = [{sound.digest for sound in corpus.job.sounds} for corpus in (one, other)]
        if one.name == other.name:
            problems.append(f"two tasks are named {one.name}. Rename one's file.")
        elif one.task.info.corpus == other.task.info.corpus or files[0] & files[1] or sounds[0] & sounds[1]:
            problems.append(
                f"{one.name} and {other.name} share audio or a corpus, so one would train on the other's test "
                "speakers. Keep one of the two."
            )
        elif both := shared_speakers(one.task, other.task):
            problems.append(
                f"{one.name} and {other.name} both have speakers named {', '.join(both)[:200]}. If they are different "
                "people, name them apart. If not, keep each in one task, or the other would train on a test speaker."
            )
    return problems


def _learns_tested_sentences(tested: StudyTask, other: StudyTask) -> bool:
    """Whether, in some round, a head that the two tasks share learns from `other` a sentence that `tested` tests."""
    own = np.array(_sentences(tested.task))
    theirs = np.array(_sentences(other.task))
    for fold, beside in zip(tested.folds, cycle(other.folds)):
        assert beside.dev is not None
        if set(own[fold.test]) & {*theirs[beside.train], *theirs[beside.dev]}:
            return True
    return False


def _sentence_leaks(corpora: Sequence[StudyTask]) -> list[str]:
    return [
        f"{tested.name} holds out sentences that the shared head would learn from {other.name}. "
        "Keep those sentences in one task, or choose 'split: folds'."
        for tested, other in permutations(corpora, 2)
        if _learns_tested_sentences(tested, other)
    ]


def checked_corpora(study: Study, tasks: Sequence[Task], trains: bool) -> list[StudyTask]:
    """Decode all the audio, and refuse if any score would be wrong."""
    folds = [study_folds(task, study.split) if trains else [] for task in tasks]
    corpora = []
    first = 0
    for job, own_folds in zip(checked_tasks(tasks, folds), folds, strict=True):
        corpora.append(StudyTask(job, card_of(job.task), own_folds, first))
        first += len(job.task.items)
    problems = _overlaps(corpora)
    if study.split == "sentences":
        problems += _sentence_leaks(corpora)
    raise_together(problems)
    return corpora
