"""Offers `--focus` to someone who has typed words where `copair review` takes paths."""

import re
import shlex
import sys

import click

from copair.base.environment import is_confined

_LIKE_A_PATH = re.compile(r"\S*[/.*]\S+|\S*/")


def focus_hint(paths: tuple[str, ...], words: tuple[str, ...]) -> str:
    """Return a sentence to append, with the running command rewritten so that `words` are its focus.

    It is empty if they look like a mistyped path, or if the focus is read from a file or stdin.
    """
    context = click.get_current_context()
    focus = context.params["focus"]
    if _LIKE_A_PATH.fullmatch(words[0]) or focus == "-" or context.params["focus_file"] is not None:
        return ""
    if focus:  # as in `--focus the token refresh`, without quotes
        words = (focus, *words)
    command = ["copair", "review", *_other_options(context.command), "--focus", " ".join(words)]
    if is_confined():
        command.insert(1, "--confined")
    if any(path.startswith("-") for path in paths):
        command.append("--")
    return f" To say what to look for, run:\n  {shlex.join([*command, *paths])}"


def _other_options(command: click.Command) -> list[str]:
    """Return the options as they were typed, without --focus."""
    options = [option for option in command.params if isinstance(option, click.Option)]
    with_value = {name for option in options if not option.is_flag for name in option.opts}
    arguments = iter(sys.argv[sys.argv.index("review") + 1 :])
    kept = []
    for argument in arguments:
        if argument == "--":
            break
        typed = [argument]
        if argument in with_value:
            typed.append(next(arguments))
        if re.match(r"-.", argument) and argument.partition("=")[0] != "--focus":
            kept += typed
    return kept
