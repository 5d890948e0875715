"""Gathers the commands, and turns bad input into one message and exit status 2."""

import pkgutil
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperOption

from ressenti.base.errors import InputError
from ressenti.cli import commands
from ressenti.cli.examples import epilog


class _PlainCommand(TyperCommand):
    """Its help shows no Python types, as typer's would. An option's value is named after the option."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        for option in self.params:
            if isinstance(option, TyperOption) and not option.is_flag:
                option.metavar = option.metavar or option.opts[0].lstrip("-").upper()
            elif isinstance(option, TyperArgument):
                option.display_type_rich = lambda ctx: ""  # type: ignore[method-assign]


def _complete_help(app: typer.Typer) -> None:
    """Give each command its examples, and a summary that the list of commands does not cut short."""
    for command in app.registered_commands:
        assert command.callback is not None
        name = command.name or command.callback.__name__
        command.cls = _PlainCommand
        command.epilog = epilog(f"{app.info.name} {name}" if app.info.name else name)
        command.short_help = command.callback.__doc__


def application() -> typer.Typer:
    app = typer.Typer(
        help="Pretrain wav2vec 2.0, score frozen speech models on emotion, and rank them.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        own = import_module(f"{commands.__name__}.{module.name}").app
        _complete_help(own)
        app.add_typer(own, short_help=own.info.help if own.info.name else None)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        application()(arguments, prog_name="ressenti")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
