import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ressenti.base.errors import InputError

app = typer.Typer()


@app.command()
def evaluate(
    models: Annotated[list[str], typer.Argument(help="fairseq .pt files, folders, hub names, or mel, mfcc, egemaps.")],
    suite: Annotated[str | None, typer.Option(help="Run this suite's tasks whose corpora are present.")] = None,
    task: Annotated[list[str] | None, typer.Option(help="A name, a YAML file or a table. May be repeated.")] = None,
    protocol: Annotated[str, typer.Option(help="linear, linear-tanh, gru-32, gru-64, bilstm or a file.")] = "linear",
    name: Annotated[str | None, typer.Option(help="What to call the model in its results.")] = None,
    out: Annotated[Path | None, typer.Option(help="The results' folder. By default, Ressenti's own.")] = None,
    precision: Annotated[str, typer.Option(help="float32, or bf16, which is not ranked.")] = "float32",
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. By default, a GPU if there is one.")] = None,
    all_checkpoints: Annotated[
        bool, typer.Option("--all-checkpoints", help="Score all of a pretraining folder, and plot against updates.")
    ] = False,
    again: Annotated[bool, typer.Option("--again", help="Recompute results that are up to date.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list and nothing else.")] = False,
) -> None:
    """Score frozen models on emotion tasks."""
    if all_checkpoints and len(models) > 1:
        raise InputError("--all-checkpoints takes one pretraining folder.")
    from ressenti.base.progress import note
    from ressenti.benchmark import curve, runner
    from ressenti.benchmark.report import report, summary

    options: dict[str, Any] = {"suite": suite, "protocol": protocol, "name": name, "out": out, "again": again}
    if all_checkpoints:
        run = curve.evaluate_run(models[0], task, precision=precision, device=device, **options)
        done, extras = run.evaluations, [{"updates": updates} for updates in run.updates]
        if run.picture:
            note(f"scores against updates: {run.picture}")
    else:
        done = runner.evaluate(models, task, precision=precision, device=device, **options)
        extras = [{} for _ in done]
    if done and as_json:
        print(json.dumps([summary(one) | extra for one, extra in zip(done, extras, strict=True)]))
    elif done:
        print(report(done, suite))
