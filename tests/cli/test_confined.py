"""The allow-list of `copair --confined`, checked against every command and option that exists."""

import click
import pytest
from click.core import ParameterSource

from copair.base.environment import CONFINED_VARIABLE
from copair.base.errors import Refused
from copair.cli.confined import require_allowed
from tests.cli.helpers import COMMANDS

FOR_PEOPLE_ONLY = (
    "copair approve",
    "copair config",
    "copair dashboard",
    "copair demo",
    "copair guard",
    "copair install",
    "copair jobs attach",
    "copair jobs post",
    "copair jobs prune",
    "copair loop",
    "copair rules",
    "copair todo",
    "copair uninstall",
)
WIDEN_THE_FENCE = (
    "--add-dir",
    "--allow",
    "--inherit-mcp",
    "--mcp-config",
    "--network",
    "--unrestricted",
    "--web-domain",
)
RUN_A_COMMAND = ("--check", "--checks-outside-sandbox", "--panel", "--remote", "--live")


@pytest.fixture(autouse=True)
def confined(monkeypatch):
    monkeypatch.setenv(CONFINED_VARIABLE, "1")


def is_allowed(path, option=None):
    context = click.Context(COMMANDS[path], info_name=path)
    if option:
        context.set_parameter_source(option.name, ParameterSource.COMMANDLINE)
    try:
        require_allowed(context)
    except Refused:
        return False
    return True


def test_only_the_commands_for_people_are_refused():
    subcommands = [path for path in COMMANDS if path != "copair"]
    refused = [path for path in subcommands if not is_allowed(path)]
    assert refused == [path for path in subcommands if path.startswith(FOR_PEOPLE_ONLY)]


@pytest.mark.parametrize("flag", [*WIDEN_THE_FENCE, *RUN_A_COMMAND])
def test_no_command_takes_an_option_that_reaches_outside_the_fence(flag):
    uses = [(path, option) for path, command in COMMANDS.items() for option in command.params if flag in option.opts]
    assert uses
    assert [path for path, option in uses if is_allowed(path, option)] == []


def test_a_listed_option_is_allowed():
    staged = next(option for option in COMMANDS["copair review"].params if "--staged" in option.opts)
    assert is_allowed("copair review", staged)
