from typing import Annotated

import typer

app = typer.Typer(name="cache", help="Show or prune the feature cache.")


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        show()


@app.command()
def show() -> None:
    """List the cached features by model."""
    from ressenti.encoders.cache_report import report

    print(report())


@app.command()
def prune(
    model: Annotated[str | None, typer.Option(help="Only this model's features.")] = None,
    days: Annotated[float | None, typer.Option(min=0, help="Only features unused for this many days.")] = None,
    keep_gb: Annotated[float | None, typer.Option(min=0, help="Keep the most recently used, up to this size.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete all, transcripts included.")] = False,
) -> None:
    """Delete cached features. They are computed again when needed."""
    from ressenti.encoders import cache_report

    print(cache_report.prune(model, days, keep_gb, everything))
