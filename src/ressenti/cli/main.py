"""Gathers the commands, and turns bad input into one message and exit status 2."""

import pkgutil
import sys
from importlib import import_module

import typer

from ressenti.base.errors import InputError
from ressenti.cli import commands


def application() -> typer.Typer:
    app = typer.Typer(
        help="Pretrain wav2vec 2.0, score frozen speech models on emotion, and rank them.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        application()(arguments, prog_name="ressenti")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
