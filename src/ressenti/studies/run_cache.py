"""A method over all folds and seeds. Each run is cached, so a study resumes, and two studies share a baseline."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ressenti.base.errors import InputError
from ressenti.base.files import digest, whole_file
from ressenti.base.progress import note
from ressenti.encoders.cache import encoder_folder
from ressenti.results.schema import SCORING
from ressenti.studies.context import StudyContext
from ressenti.studies.data import StudyTask
from ressenti.studies.train_one import HeadRun, Method, Round, train_on_clips, train_on_traces

FORMAT = 1
"""Part of every key. Raise it when the same settings would train another head."""
CACHE_NAME = "studies"

Runs = list[list[HeadRun]]
"""Rounds x seeds. Round r trains on fold r of each corpus; a corpus with fewer folds cycles through them."""


def _entries(round_: Round, method: Method, seed: int, folder: Path) -> dict[str, Path]:
    """By corpus: the file of what this run says of it. Keyed by content, never by a name or a path."""
    context = round_.context

    def read(corpus: StudyTask) -> object:
        return [corpus.key, [context.sources[name].keys[corpus.name] for name in method.streams]]

    tunes = method.tuned or method.speaker == "fine-tuned"
    recipe = [
        [method.join, method.speaker, method.tuned, tunes and context.study.encoder_learning_rate],
        [context.network.digested(), method.speaker and (context.study.speaker_network or context.network).digested()],
        [context.training.digested() | {"seeds": [seed]}],
        [[read(corpus), fold.train.tolist(), np.asarray(fold.dev).tolist()] for corpus, fold in round_.parts],
    ]
    keys = {corpus.name: digest([recipe, read(corpus)]) for corpus in context.corpora}
    return {name: folder / key[:2] / key[2:40] for name, key in keys.items()}


def _save(run: HeadRun, entries: dict[str, Path], trained: Sequence[StudyTask]) -> None:
    for name, path in entries.items():
        arrays = {str(place): run.outputs[corpus.name, name] for place, corpus in enumerate(trained)}
        arrays |= {"embeddings": run.embeddings[name]} if run.embeddings else {}
        with whole_file(path) as partial:
            partial.write_bytes(save(arrays, {"facts": json.dumps(run.facts)}))


def _load(entries: dict[str, Path], trained: Sequence[StudyTask]) -> HeadRun | None:
    run = HeadRun({}, {})
    try:
        for name, path in entries.items():
            with safe_open(path, "np") as file:
                run.facts.update(json.loads(file.metadata()["facts"]))
                for place, corpus in enumerate(trained):
                    run.outputs[corpus.name, name] = file.get_tensor(str(place))
                if "embeddings" in file.keys():  # noqa: SIM118 (it is no mapping)
                    run.embeddings[name] = file.get_tensor("embeddings")
    except (FileNotFoundError, SafetensorError):
        return None
    return run


def _fit(round_: Round, method: Method, seed: int, description: str) -> HeadRun:
    context = round_.context
    started = time.perf_counter()
    try:
        run = (
            train_on_traces(round_, method, seed)
            if context.continuous
            else train_on_clips(round_, method, seed, description)
        )
    except torch.OutOfMemoryError:
        key = "trace_batch" if context.continuous else "batch"
        raise InputError(f"{context.device} ran out of memory on {description}. Lower training.{key}.") from None
    seconds = time.perf_counter() - started
    run.facts.update(device=context.device.partition(":")[0], seconds=round(seconds, 1))
    note(f"{description}: kept epoch {run.facts['epoch']} of {run.facts['epochs']}, {seconds:.0f} s")
    return run


def run_method(context: StudyContext, name: str, method: Method, trained: Sequence[StudyTask] | None = None) -> Runs:
    """One shared embedding, with a classifier for each corpus in `trained`: by default, all the study's."""
    trained = trained or context.corpora
    runs = Runs()
    rounds = max(len(corpus.folds) for corpus in trained)
    for number in range(rounds):
        round_ = Round(context, [(corpus, corpus.folds[number % len(corpus.folds)]) for corpus in trained])
        runs.append([])
        for seed in context.training.seeds:
            folder = encoder_folder(digest([CACHE_NAME, FORMAT, SCORING]), CACHE_NAME, "float32")
            entries = _entries(round_, method, seed, folder)
            if context.again or (run := _load(entries, trained)) is None:
                names = " + ".join(corpus.name for corpus in trained)
                run = _fit(round_, method, seed, f"{names}, {name}, fold {number + 1} of {rounds}, seed {seed}")
                _save(run, entries, trained)
            # Each run embeds in a space of its own, so only the first is ever drawn.
            is_first = number == 0 and seed == context.training.seeds[0]
            runs[-1].append(run if is_first else HeadRun(run.outputs, run.facts))
    return runs
