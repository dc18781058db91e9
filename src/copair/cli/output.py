"""Results go to stdout, and everything else to stderr."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper

import click
import msgspec

from copair.base.spooling import batches, spooled_file
from copair.base.text import one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
background_option = click.option("--background", is_flag=True, help="Return at once.")
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "sarif", "github", "gitlab"]),
    default="text",
    help="How to print a review.",
)


def print_json(value: object) -> None:
    """Print JSON in ASCII, so that no control code reaches a terminal."""
    print(json.dumps(msgspec.to_builtins(value, enc_hook=str), indent=2), flush=True)


def json_array(items: Iterable[object]) -> Iterator[bytes]:
    """Yield in pieces what `print_json` prints for a list."""
    separator = b"[\n"
    for batch in batches(items):
        compact = json.dumps(msgspec.to_builtins(batch, enc_hook=str)).encode()  # several times faster than indented
        yield separator + msgspec.json.format(compact, indent=2).removeprefix(b"[\n").removesuffix(b"\n]")
        separator = b",\n"
    yield b"[]\n" if separator == b"[\n" else b"\n]\n"


@contextmanager
def deferred_stdout() -> Iterator[Callable[[Iterable[bytes]], None]]:
    """Yield a function that collects output. It is printed when the block ends, so an error leaves no half result."""
    with spooled_file() as file:

        def collect(pieces: Iterable[bytes]) -> None:
            for piece in pieces:  # `writelines` would hold all of them in memory
                file.write(piece)

        yield collect
        file.seek(0)
        if isinstance(sys.stdout, TextIOWrapper):  # else it is closed
            while chunk := file.read(2**20):
                sys.stdout.buffer.write(chunk)


def print_table(rows: Sequence[Sequence[str]], cut_to_fit: bool = False) -> None:
    """Print aligned columns. The first row is the heading."""
    max_width = 0
    if cut_to_fit and sys.stdout.isatty():
        max_width = os.get_terminal_size().columns
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        if max_width and len(line) > max_width:
            line = f"{line[: max_width - 1]}…"
        if number == 0:
            click.secho(line, dim=True)
        else:
            click.echo(line)


def time_cell(seconds: float) -> str:
    """Return a Unix time as a table shows it."""
    return time.strftime("%b %d %H:%M", time.localtime(seconds))


def print_verbatim(data: bytes) -> None:
    """Print a patch or a script: made safe for a terminal, and byte for byte into a pipe or a file."""
    if sys.stdout.isatty():
        print(printable(data.decode(errors="replace")), end="")
    elif isinstance(sys.stdout, TextIOWrapper):  # else it is closed
        sys.stdout.buffer.write(data)


def tell(message: str) -> None:
    """Print a message to stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def print_error(message: str) -> None:
    tell(f"copair: {message}")
