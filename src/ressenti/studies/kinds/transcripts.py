"""Whisper's transcripts against the corpus's: word error rate, then what a head loses by them (thesis, section 4.3)."""

import csv
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from ressenti.base.errors import InputError
from ressenti.base.files import whole_file
from ressenti.base.pictures import Grid
from ressenti.base.text import spreadsheet_text
from ressenti.results.units import group_units
from ressenti.studies.context import AUDIO, StudyContext
from ressenti.studies.kinds.fusion import audio_with_text
from ressenti.studies.pictures import draw_grids
from ressenti.studies.run_cache import run_method
from ressenti.studies.schema import Findings, Section
from ressenti.studies.scores import MethodScore, chance, score_runs, section
from ressenti.studies.train_one import Method
from ressenti.studies.transcripts.error_rate import WordErrors, word_errors
from ressenti.tasks.task import Task
from ressenti.text.words import Transcript

HUMAN = "human"
ByModel = Mapping[str, list[Transcript]]


def _errors(task: Task, transcripts: Sequence[Transcript]) -> dict[int, WordErrors]:
    """By item, for those that have a transcript to compare with."""
    pairs = enumerate(zip(task.items, transcripts, strict=True))
    errors = {place: word_errors(item.text, transcribed.text) for place, (item, transcribed) in pairs if item.text}
    if not any(one.words for one in errors.values()):
        raise InputError(f"the transcripts of {task.info.name} hold no word. Check its 'text' column.")
    return errors


def _by_class(task: Task, errors: Mapping[int, WordErrors]) -> dict[str, float]:
    groups = {name: [one for at, one in errors.items() if task.items[at].label == name] for name in task.info.classes}
    return {name: reduce(add, own).rate for name, own in groups.items() if any(one.words for one in own)}


def _error_rate(task: Task, name: str, errors: Mapping[int, WordErrors]) -> MethodScore:
    words = [errors[place].words if place in errors else 0 for place in range(len(task.items))]
    speakers = [reduce(add, map(errors.__getitem__, own)) for own in group_units(task.items, words, [*errors]).values()]
    statistics = np.array([[[one.words, one.errors, one.words] for one in speakers]], float)
    total = reduce(add, speakers)
    details: dict[str, JsonValue] = {
        **{key: getattr(total, key) for key in ("words", "substitutions", "deletions", "insertions")},
        "faultless_items": sum(not one.errors for one in errors.values()),
        "by_class": {**_by_class(task, errors)},
    }
    return MethodScore(
        task.info.name, name, "wer", len(errors), statistics, statistics.sum(axis=1)[None], details=details
    )


def _write_transcripts(task: Task, transcribed: ByModel, path: Path) -> None:
    with whole_file(path) as hidden, hidden.open("w", encoding="utf-8-sig", newline="") as file:
        rows = [
            [item.id, item.speaker, item.text or "", *(own[place].text for own in transcribed.values())]
            for place, item in enumerate(task.items)
        ]
        csv.writer(file).writerows(
            map(spreadsheet_text, row) for row in [["id", "speaker", HUMAN, *transcribed], *rows]
        )


def _heads(context: StudyContext, transcribed: ByModel) -> list[Section]:
    """Each head is trained and tested on one kind of transcript."""

    def tested(name: str, method: Method) -> MethodScore:
        return score_runs(context.training.seeds, context.corpora[0], name, run_method(context, name, method))

    texts = [
        context.add_text(f"{name} text", own) for name, own in {HUMAN: context.transcripts(None), **transcribed}.items()
    ]
    floor = chance(context.corpora[0])
    human, *automatic = [tested(text, Method((text,))) for text in texts]
    pairs = [(human, floor), *((one, human) for one in automatic)]
    sections = [section("Text alone", [floor, human, *automatic], pairs)]
    if context.encoder:
        audio = tested(AUDIO, Method((context.add_audio(),)))
        fused = [tested(f"{AUDIO} + {text}", audio_with_text(context, text)) for text in texts]
        pairs = [*((one, audio) for one in fused), *((one, fused[0]) for one in fused[1:])]
        sections.append(section("Audio with text", [audio, *fused], pairs))
    return sections


def _names(models: Sequence[str]) -> Sequence[str]:
    """A folder goes by its last part, unless two would then be confused."""
    short = [Path(model).name if Path(model).is_absolute() else model for model in models]
    return short if len({HUMAN, *short}) > len(short) else [str(Path(model).absolute()) for model in models]


def transcripts(context: StudyContext) -> Findings:
    task = context.corpora[0].task
    models = context.study.whisper
    transcribed = {name: context.transcripts(model) for name, model in zip(_names(models), models, strict=True)}
    errors = {name: _errors(task, own) for name, own in transcribed.items()}
    rates = [_error_rate(task, name, own) for name, own in errors.items()]
    findings = Findings([section("Word error rate", rates, [(one, rates[0]) for one in rates[1:]])])
    findings.files["transcripts.csv"] = partial(_write_transcripts, task, transcribed)
    for one in rates:
        counts = ", ".join(f"{one.details[key]:,} {key}" for key in ("substitutions", "deletions", "insertions"))
        faultless = f"{one.details['faultless_items']:,} of {one.items:,} items have no error"
        context.remarks.append(f"{one.method}: {counts} in {one.details['words']:,} words; {faultless}.")
    if task.info.classes:
        classes = [_by_class(task, own) for own in errors.values()]
        shown = 100 * np.array([[*own.values()] for own in classes])
        grid = Grid("", shown, tuple(transcribed), tuple(classes[0]), "", "", digits=1, top=max(1, shown.max()))
        findings.files["errors.png"] = partial(draw_grids, f"Word error rate on {task.info.name} by class, %", [[grid]])
    if context.text:
        findings.sections.extend(_heads(context, transcribed))
    return findings
