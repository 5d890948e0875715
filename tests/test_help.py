import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from ressenti.cli.examples import EXAMPLES
from ressenti.cli.main import application


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from (
            commands(command, (*path, name)) if hasattr(command, "commands") else [(" ".join((*path, name)), command)]
        )


PROGRAM = get_command(application())
COMMANDS = dict(commands(PROGRAM))
PAGES = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_describes_each_option_and_has_examples_that_parse(name, cli):
    command = COMMANDS[name]
    assert all(parameter.help for parameter in command.params)
    shown = cli(*name.split(), "--help").out
    assert not re.search(r"<(list|str|path|int)", shown, re.IGNORECASE)
    assert f"  ressenti {name}" in shown and not re.search(r"--\S+ <", shown)
    for example in EXAMPLES[name]:
        assert not command.make_context(name, shlex.split(example)).args


def test_no_list_of_commands_cuts_a_summary_short(cli):
    assert EXAMPLES.keys() == COMMANDS.keys()
    for group in {tuple(name.split()[:-1]) for name in COMMANDS}:
        assert "..." not in cli(*group, "--help").out.partition("Commands:")[2]


def test_the_manuals_commands_parse():
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    lines = re.findall(r"(?:^|-m |&& )ressenti ([^#>&\n]+)", text, re.MULTILINE)
    assert len(lines) > 50
    for line in lines:
        command = PROGRAM
        words = shlex.split(line)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert not command.make_context(line, words).args
