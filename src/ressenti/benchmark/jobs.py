"""From the tasks that were asked for to tasks known to be sound, before any slow work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ressenti.base.errors import InputError, listed
from ressenti.base.files import digest
from ressenti.base.progress import note
from ressenti.benchmark.scoring import folds_for
from ressenti.corpora.audio import Sound, survey
from ressenti.corpora.items import Clip
from ressenti.results.checks import check_task
from ressenti.results.protocols import Protocol
from ressenti.results.suites import load_suite
from ressenti.results.tasks import MissingCorpus, Task, load_spec, load_task


@dataclass(frozen=True, eq=False)
class Job:
    task: Task
    sounds: list[Sound]

    @property
    def clips(self) -> list[Clip]:
        return [item.clip for item in self.task.items]

    @property
    def audio_digest(self) -> str:
        return digest([sound.digest for sound in self.sounds])


def raise_together(problems: Sequence[str]) -> None:
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))


def _unfit(name: str, kind: str, protocol: Protocol) -> str:
    return f"{name} is a {kind} task, and {protocol.name} scores only {' and '.join(protocol.kinds)} ones"


def _suite_tasks(suite: str | Path, protocol: Protocol) -> list[Task]:
    tasks, absent, unfit = [], dict[str, list[str]](), []
    for name in load_suite(suite).tasks:
        if (kind := load_spec(name).kind) not in protocol.kinds:
            unfit.append(f"{_unfit(name, kind, protocol)}.")
            continue
        try:
            tasks.append(load_task(name))
        except MissingCorpus as error:
            absent.setdefault(str(error), []).append(name)
    skipped = [f"{', '.join(names)}: {remedy}" for remedy, names in absent.items()] + unfit
    if not tasks:
        raise listed(f"no task of suite {suite} can run:", skipped)
    for reason in skipped:
        note(f"skipping {reason}")
    return tasks


def load_tasks(names: Sequence[str | Path], suite: str | Path | None, protocol: Protocol) -> list[Task]:
    """A suite's tasks whose corpora are here, then those named, which must all be."""
    if not names and suite is None:
        raise InputError("say what to score: --suite NAME, or --task with a name or a table. See: ressenti task list")
    tasks, problems = [] if suite is None else _suite_tasks(suite, protocol), []
    from_suite = {task.info.name for task in tasks}
    for name in dict.fromkeys(name for name in names if name not in from_suite):
        try:
            tasks.append(task := load_task(name))
        except InputError as error:
            problems.append(str(error))
        else:
            if task.info.kind not in protocol.kinds:
                problems.append(f"{_unfit(str(name), task.info.kind, protocol)}. Choose another --protocol.")
    raise_together(problems)
    return tasks


def checked_jobs(tasks: Sequence[Task], protocol: Protocol) -> list[Job]:
    """Decode all the audio once, and refuse if any task's score would be wrong."""
    clips = list(dict.fromkeys(item.clip for task in tasks for item in task.items))
    sounds = dict(zip(clips, survey(clips), strict=True))
    jobs, problems = [Job(task, [sounds[item.clip] for item in task.items]) for task in tasks], []
    for job in jobs:
        if found := check_task(job.task, job.sounds, folds_for(job.task, protocol)):
            problems.append(str(listed(f"task {job.task.info.name} cannot be scored:", found)))
    raise_together(problems)
    return jobs
