"""Writes docs/commands.md from the commands' own help. With --check, it fails if that file is out of date."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from copair.cli.main import copair

PAGE = Path(__file__).parents[1] / "docs/commands.md"


def every_command(context: click.Context | None = None) -> Iterator[click.Context]:
    context = context or click.Context(copair, info_name="copair", terminal_width=100)
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if (command := group.get_command(context, name)) and not command.hidden:
                yield from every_command(click.Context(command, context, name))


def reference() -> str:
    sections = (f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n" for context in every_command())
    return "\n".join(["# Commands\n\nEach command's `--help`. `make docs` writes this page.\n", *sections])


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(reference(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != reference():
        sys.exit("docs/commands.md is out of date. Run `make docs`.")
