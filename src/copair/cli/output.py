"""Results go to stdout, and everything else to stderr."""

import os
import sys
from collections.abc import Sequence

import click
import msgspec

from copair.base.text import one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "sarif", "github"]),
    default="text",
    help="How to print a review.",
)


def print_json(value: object) -> None:
    """In ASCII, so that no control code reaches a terminal."""
    import json

    print(json.dumps(msgspec.to_builtins(value, enc_hook=str), indent=2), flush=True)


def print_table(rows: Sequence[Sequence[str]], cut_to_fit: bool = False) -> None:
    """The first row is the heading."""
    room = os.get_terminal_size().columns if cut_to_fit and sys.stdout.isatty() else 0
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        click.secho(f"{line[: room - 1]}…" if 0 < room < len(line) else line, dim=number == 0 or None)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_error(message: str) -> None:
    tell(f"copair: {message}")
