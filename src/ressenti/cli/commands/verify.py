from pathlib import Path
from typing import Annotated

import typer

from ressenti.base.errors import InputError

app = typer.Typer()


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(help="A result file, a folder of them, or a board.")] = Path("leaderboard"),
    public: Annotated[bool, typer.Option("--public", help="Apply the public board's rules, as for a board.")] = False,
    against: Annotated[Path | None, typer.Option(help="The board as it was before this submission.")] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Score again where weights and corpus are at hand.")] = False,
    model: Annotated[str | None, typer.Option(help="For --rerun: weights that are not public.")] = None,
    task: Annotated[list[str] | None, typer.Option(help="For --rerun: a private task's table or file.")] = None,
    device: Annotated[str | None, typer.Option(help="For --rerun: cpu or cuda. By default, the best one.")] = None,
    record: Annotated[bool, typer.Option("--record", help="For maintainers: mark what --rerun confirms.")] = False,
) -> None:
    """Check that results are whole, unedited and of the declared tasks."""
    from ressenti.leaderboard import verification

    if not rerun and (model or task or device or record):
        raise InputError("--model, --task, --device and --record go with --rerun. Add it.")
    verified = verification.verify(path, public, against)
    rules = ", under the public board's rules" if verified.public else ""
    print(f"{path}: {len(verified.results)} result(s) verified{rules}.", *verified.notes, sep="\n")
    if rerun:
        from ressenti.submissions import rerun as rerunning

        for outcome in rerunning.rerun(verified.results, model, task or [], record, device):
            print(outcome, flush=True)
