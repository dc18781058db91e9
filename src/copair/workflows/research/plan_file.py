"""Writes the research plan as a list that the user can edit, and reads it back."""

import re
from pathlib import Path

from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.text import one_line, read_text

MAX_BYTES = 100_000
MAX_QUESTIONS = 20
_BULLET = r"[^\S\n]*+(?:[-*+\u2022\u2013]|\d+[.)])"
# An item goes on until a blank line, the next bullet or a heading.
_ITEM = re.compile(rf"(?m)^{_BULLET}[^\S\n]++(.+(?:\n(?!{_BULLET}(?!\S)| *#+ )[^\S\n]*+.+)*)")


def write(file: Path, topic: str, questions: list[str]) -> Path:
    lines = [f"# {one_line(topic, 200)}", "", "Each item of this list is searched on its own.", ""]
    records.write_bytes(file, "\n".join([*lines, *(f"- {question}" for question in questions), ""]).encode())
    return file


def read(file: Path, job_id: str) -> list[str] | None:
    """Return the questions, or None if the file is gone. Each may have any bullet or number, and several lines."""
    if not file.exists():
        return None
    try:
        items = _ITEM.findall(read_text(file, MAX_BYTES).replace("\r", "\n"))
        if not 0 < len(items) <= MAX_QUESTIONS:
            raise Refused(f"{file} must list 1 to {MAX_QUESTIONS} questions, each after a `-`.")
    except Refused as refusal:
        raise Failure("storage", f"{refusal.message} Fix it, then run `copair jobs resume {job_id}`.") from refusal
    return list(map(one_line, items))
