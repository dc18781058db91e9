"""Reads text for a model from an argument, a file or stdin."""

import sys
from pathlib import Path

from copair.base.errors import Refused
from copair.base.project import SHARED_FOLDER, shared_folder
from copair.base.secrets import is_secret_file
from copair.base.text import as_text
from copair.hosts.confined import require_inside_project

MAX_TEXT_BYTES = 400_000


def free_text(argument: str | None, file: str | None) -> str:
    """Return the text of an argument or of a file. If either is `-`, read stdin."""
    if argument is not None and file is not None:
        raise Refused("Give the text as an argument or with --file, not both.")
    if "-" in (argument, file):
        return _as_text(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "The input")
    if file is not None:
        return file_text(file)
    return _as_text((argument or "").encode(errors="surrogateescape"), "The text")


def required_text(argument: str | None, file: str | None, what: str) -> str:
    text = free_text(argument, file)
    if not text:
        raise Refused(f"Give {what} as an argument, with --file PATH, or on stdin with `-`.")
    return text


def file_text(name: str) -> str:
    """Return a file's text for a model to read. A secret file is refused."""
    path = Path(name)
    require_inside_project(path)
    if is_secret_file(name) or is_secret_file(str(path.resolve())):
        raise Refused(f"{name} is a secret file, and is never sent to a model.")
    try:
        with path.open("rb") as opened:
            data = opened.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise Refused(f"Cannot read {name}: {error.strerror}.") from error
    for folder in path.absolute().parents:
        if folder.name == SHARED_FOLDER:
            shared_folder(folder.parent)
    return _as_text(data, name)


def _as_text(data: bytes, source: str) -> str:
    text = as_text(data, source, MAX_TEXT_BYTES)
    if text.isspace():
        return ""
    return text.strip("\n")
