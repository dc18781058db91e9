"""The entry point. A command's module is imported only when that command runs."""

import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from io import StringIO, TextIOWrapper
from typing import NoReturn

import click

from copair import __version__
from copair.base.crashes import as_failure
from copair.base.environment import is_confined
from copair.base.errors import Exit, Failure, Refused
from copair.cli.confined import require_allowed
from copair.cli.output import print_error, print_json
from copair.workflows.registry import KINDS

SECTIONS = {
    "Start a job": KINDS,
    "Follow and answer jobs": ("approve", "reply", "dismiss", "jobs", "threads", "usage"),
    "Keep long work going": ("todo", "dashboard", "loop", "guard", "rules"),
    "Set up": ("install", "uninstall", "doctor", "config", "demo"),
}
COMMANDS = [name for names in SECTIONS.values() for name in names]
# The module of each command that is not in a module of its own name.
MODULES = {
    "approve": "gates",
    "reply": "gates",
    "uninstall": "install",
    "doctor": "doctor.command",
    "demo": "demo.command",
    "plan": "build",
    "search": "research",
    "cite": "research",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = _load_command(cmd_name)
        if ctx.resilient_parsing:  # a shell asks what could come next
            from copair.cli.completion import add_completion  # slow to import

            add_completion(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _load_command(name).get_short_help_str()) for name in names])


def _load_command(name: str) -> click.Command:
    module = import_module(f"copair.cli.{MODULES.get(name, name)}")
    command: click.Command = getattr(module, name)
    subcommands = getattr(command, "commands", {}).values()
    for each in (command, *subcommands):
        each.short_help = each.get_short_help_str(limit=200)  # in a list, click would cut the first sentence short
        if each.callback:
            each.callback = _checked_if_confined(each.callback)
    return command


def _checked_if_confined(callback: Callable[..., object]) -> Callable[..., object]:
    @wraps(callback)
    def checked(**arguments: object) -> object:
        if is_confined():
            require_allowed(click.get_current_context())
        return callback(**arguments)

    return checked


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="copair")
@click.option("--confined", is_flag=True, help="Refuse whatever only a person should decide. For calls by a model.")
def copair(confined: bool) -> None:
    """Claude Code and Codex as an engineering pair: one writes, the other challenges, you approve.

    \b
    Examples:
      copair demo
      copair review
      eval "$(_COPAIR_COMPLETE=bash_source copair)"  # completion; also zsh_source and fish_source
    """
    if confined:
        from copair.hosts.confined import confine  # slow to import

        confine()


def main() -> NoReturn:
    _prepare_standard_streams()
    try:
        if (kind := _kind_of_job()) and not {"-h", "--help"} & set(sys.argv):
            _start_worker(kind)
        code = copair.main(prog_name="copair", standalone_mode=False) or Exit.DONE
        sys.stdout.flush()
    except click.Abort:
        code = 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # else the flush at exit would fail too
        code = Exit.FAILED
    except Exception as error:
        code = _report(error)
    sys.exit(code)


def _kind_of_job() -> str | None:
    """Return the kind of job that the command line starts, before click has read it."""
    command = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
    if command in KINDS:
        return command
    return None


def _start_worker(kind: str) -> None:
    from copair.jobs import spawn  # the other commands need no sockets

    spawn.start_early(kind)


def _prepare_standard_streams() -> None:
    """Make printing safe when a standard stream is closed, or cannot encode a character."""
    while os.open(os.devnull, os.O_RDWR) <= 2:
        pass  # a closed standard stream must not lend its number to a lock
    sys.stdout = sys.stdout or StringIO()
    sys.stderr = sys.stderr or StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _report(error: Exception) -> Exit:
    """Print the error that ended a command, and return the exit code."""
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        print(error.format_message(), flush=True)
        return Exit.REFUSED
    if isinstance(error, click.UsageError):
        path = error.ctx.command_path if error.ctx else "copair"
        failure: Failure = Refused(f"{error.format_message()} See `{path} --help`.")
    else:
        failure = as_failure(error)
    print_error(failure.message)
    if "--json" in sys.argv:
        problem = {"kind": failure.kind, "message": failure.message, "cause": failure.cause}
        print_json({"job": None, "kind": _kind_of_job(), "state": "failed", "error": problem, "result": None})
    return failure.exit_code
