"""`evaluate`: models and tasks in, result files out.

`evaluate_named` checks all the input first. `score_jobs` then names, encodes, fits and writes each result of one model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from ressenti.base.errors import InputError, collecting, raise_together
from ressenti.base.files import digest
from ressenti.base.machine import cache_folder, require_writable
from ressenti.base.progress import note
from ressenti.benchmark.checkpoints import find_checkpoints, mark_best, updates_of
from ressenti.benchmark.contamination import keep_provenance
from ressenti.benchmark.curve import draw_curve
from ressenti.benchmark.evaluation import Evaluation
from ressenti.benchmark.jobs import Job, prepare_jobs
from ressenti.benchmark.learning_curves import draw_learning_curves
from ressenti.benchmark.naming import Subject, claim, stored_result
from ressenti.benchmark.pictures import draw_missing, draw_result
from ressenti.benchmark.predictions import write_predictions
from ressenti.benchmark.preflight import Questions, load_tasks, refusing_tasks
from ressenti.benchmark.result_file import make_result, up_to_date
from ressenti.benchmark.scorer import Scorer
from ressenti.benchmark.scoring import Scored
from ressenti.encoders.interface import Encoder, EncoderInfo
from ressenti.encoders.loading import load_encoder
from ressenti.encoders.workers import worker
from ressenti.models.devices import choose_device
from ressenti.results.aliases import write_alias
from ressenti.results.files import results_folder, write_result
from ressenti.results.schema import Cost, ModelInfo, Result
from ressenti.tasks.cautions import announce_cautions
from ressenti.tasks.loading import load_task
from ressenti.tasks.protocols import Protocol, load_protocol
from ressenti.tasks.tables import GivenTask, task_sources

Model = str | Path | Encoder


@dataclass(frozen=True)
class Options:
    """How `evaluate` scores, whatever its models and tasks."""

    protocol: Protocol
    out: Path
    precision: str
    device: str
    again: bool
    name_given: bool


def evaluate(
    models: Model | Sequence[Model],
    tasks: GivenTask | Sequence[GivenTask] | None = None,
    *,
    suite: str | Path | Sequence[str | Path] | None = None,
    train: GivenTask | Sequence[GivenTask] | None = None,
    condition: str | Sequence[str] | None = None,
    shots: int | Sequence[int] | None = None,
    protocol: str | Path = "linear",
    name: str | None = None,
    out: str | Path | None = None,
    precision: str = "float32",
    device: str | None = None,
    again: bool = False,
    all_checkpoints: bool = False,
    choose_by: GivenTask | None = None,
) -> list[Evaluation]:
    """Score each frozen model on each task, and write a result file for each pair.

    A task is a name, a YAML file or a table. Each suite runs those of its tasks whose corpora are present.
    With `train`, the probe is fitted on those tasks or tables, and each task only tests it, on the shared classes.
    With a `condition` ("telephone", "noise", "room" or several), the test clips are degraded.
    With `shots`, each task is also fitted on that many clips of each class, and the learning curves are drawn.
    A result that is up to date is returned as it is, unless `again`.
    With `all_checkpoints`, each checkpoint of one run is scored as `<run>/update-<n>`, and the scores are plotted.
    `choose_by` then names the best of them by one more task, whose own score becomes optimistic.
    """
    each = [models] if isinstance(models, str | Path | Encoder) or not isinstance(models, Sequence) else list(models)
    if not each:
        raise InputError("give at least one model.")
    if name is not None and (len(each) > 1 or not name.strip()):
        raise InputError("--name takes one name for one model. Score each named model in a command of its own.")
    name = name and name.strip()
    choosing = task_sources(choose_by)
    questions = Questions(
        tasks=[*task_sources(tasks), *choosing],
        suites=[suite] if isinstance(suite, str | Path) else list(suite or ()),
        train=task_sources(train),
        conditions=[condition] if isinstance(condition, str) else list(condition or ()),
        shots=[shots] if isinstance(shots, int) else list(shots or ()),
    )
    folder = results_folder() if out is None else Path(out).expanduser().absolute()
    options = Options(load_protocol(protocol), folder, precision, choose_device(device), again, name_given=bool(name))
    if choosing and (not all_checkpoints or questions.train or questions.conditions):
        raise InputError("--choose-by goes with --all-checkpoints, and with neither --train nor --condition.")

    if not all_checkpoints:
        done = evaluate_named([(model, name) for model in each], questions, options)
        if questions.shots:
            for path in draw_learning_curves([one.result for one in done], folder):
                note(f"learning curve: {path}")
        return done

    if len(each) > 1 or not isinstance(each[0], str | Path):
        raise InputError("--all-checkpoints takes one pretraining folder.")
    run = find_checkpoints(Path(each[0]).expanduser().resolve(), name)
    done = [replace(one, updates=updates_of(one.result)) for one in evaluate_named(run.models, questions, options)]
    if not done:
        return []
    note(f"scores against updates: {draw_curve(run.name, done, folder)}")
    return mark_best(done, load_task(choosing[0]).info, run) if choosing else done


def evaluate_named(
    models: Sequence[tuple[Model, str | None]], questions: Questions, options: Options
) -> list[Evaluation]:
    """Check the tasks, the models, the audio and the names, then score each model. Each has a name or None."""

    @lru_cache(maxsize=1)
    def open_model(index: int) -> Encoder:
        model, name = models[index]
        with refusing_tasks(model):
            return load_encoder(model, name=name, precision=options.precision, device=options.device)

    require_writable(options.out, "results")
    problems: list[str] = []
    with collecting(problems):
        tasks = load_tasks(questions, options.protocol)
    # A bad last model must not end a night's work. The first one is opened last, so that it stays in memory.
    checked: dict[int, EncoderInfo] = {}
    for index in reversed(range(len(models))):
        with collecting(problems):
            checked[index] = open_model(index).info
    raise_together(problems)
    jobs = prepare_jobs(tasks, options.protocol)
    for job in jobs:
        _name(checked[0], job, options)
    cautions = [announce_cautions(job.task, job.folds) for job in jobs]

    evaluations: dict[Path, Evaluation] = {}
    for index, (model, name) in enumerate(models):
        encoder = open_model(index)
        # A run that is still training rewrites its last and best checkpoints, and the name was for the old weights.
        if name and encoder.info.digest != checked[index].digest:
            note(f"skipping {name}: {model} has been replaced meanwhile. Run this again to score the new one.")
            continue
        done = score_jobs(encoder, jobs, options)
        if not worker().leads:
            continue
        if not name and isinstance(model, str | Path):
            _keep_own_name(encoder.info, done[0].result, options.out)
        for evaluation, job, own in zip(done, jobs, cautions, strict=True):
            evaluations.setdefault(evaluation.file, replace(evaluation, cautions=own, left_out=job.task.left_out))
    return list(evaluations.values())


def score_jobs(encoder: Encoder, jobs: Sequence[Job], options: Options) -> list[Evaluation]:
    """Score one model on each checked task. A worker that does not lead only encodes its share, and returns nothing."""
    info = encoder.info
    pooled = [job for job in jobs if len(job.sources) > 1]
    due = [job for job in pooled if not _reusable(_name(info, job, options)[0], job, options)]
    scorer = Scorer(encoder, options.protocol, options.device, due)
    evaluations = []
    for job in jobs:
        subject, _ = _name(info, job, options)
        stored = _reusable(subject, job, options)
        if not worker().leads:
            if not stored:
                scorer.encode(job)
            continue
        if stored:
            evaluation = _reuse(stored, job, subject.path(options.out))
        else:
            note(f"scoring {subject.model.name} on {subject.task.name}")
            encoded = scorer.encode(job)
            scored, cost = scorer.fit_and_test(job, encoded)
            evaluation = _write(info, job, scored, cost, options)
        keep_provenance(info, job.clean, evaluation.result, evaluation.file)
        evaluations.append(evaluation)
    return evaluations


def _name(info: EncoderInfo, job: Job, options: Options) -> tuple[Subject, list[str]]:
    """Return the result's subject under names that are free in the folder, and a remark for each that changed."""
    model = ModelInfo(**{key: getattr(info, key) for key in ModelInfo.model_fields})
    subject = Subject(model, job.task.info, options.protocol.info, job.audio_digest, info.precision)
    stays = {"model": options.name_given, "task": not job.task.info.private, "protocol": options.protocol.built_in}
    return claim(subject, options.out, frozenset(part for part, fixed in stays.items() if fixed))


def _reusable(subject: Subject, job: Job, options: Options) -> Result | None:
    """Return the stored result if it is up to date."""
    stored = stored_result(subject.path(options.out))
    if options.again or not stored or not up_to_date(stored, subject, job):
        return None
    return stored


def _reuse(result: Result, job: Job, path: Path) -> Evaluation:
    """Return a stored result's evaluation. Changed votes owe nothing to the model, and are written in with no fit."""
    if result.listeners != job.listeners:
        result = result.model_copy(update={"listeners": job.listeners})
        write_result(result, path)
    draw_missing(job.task, job.folds, result, path)
    return Evaluation(result, path, reused=True)


def _write(info: EncoderInfo, job: Job, scored: Scored, cost: Cost, options: Options) -> Evaluation:
    """Write the predictions, the result and its pictures."""
    with FileLock(cache_folder() / "locks" / f"results-{digest(str(options.out.resolve()))[:16]}.lock"):
        subject, remarks = _name(info, job, options)  # another command may have taken a name in the meantime
        result = make_result(subject, job, scored, cost)
        path = subject.path(options.out)
        if path.exists() and not options.again:
            remarks.append(f"replacing {path}, which was out of date.")
        write_predictions(job.task, scored.predictions, result, path)
        write_result(result, path)
    for remark in remarks:
        note(remark)
    draw_result(job.task, scored.predictions, result, path)
    return Evaluation(result, path)


def _keep_own_name(info: EncoderInfo, result: Result, out: Path) -> None:
    """Weights that are on the board take its name, and the user may go on calling them by their own."""
    if info.own_name and info.own_name != info.name:
        write_alias(out, info.own_name, result.model.name)
        note(f"{info.own_name} is scored as {result.model.name}. Either name finds its results.")
