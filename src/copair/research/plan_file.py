"""The plan as a file that the user can edit: a list, each item of which is searched on its own."""

import re
from pathlib import Path

from copair import records
from copair.errors import Failure
from copair.text import decode, one_line

MAX_BYTES = 100_000
MOST_QUESTIONS = 20
_BULLET = r"[^\S\n]*+(?:[-*+\u2022\u2013]|\d+[.)])"
_ITEM = re.compile(rf"(?m)^{_BULLET}[^\S\n]++(.+(?:\n(?!{_BULLET}(?!\S)| *#+ )[^\S\n]*+.+)*)")


def write(file: Path, topic: str, questions: list[str]) -> Path:
    lines = [f"# {one_line(topic, 200)}", "", "Each item of this list is searched on its own.", ""]
    records.write_bytes(file, "\n".join([*lines, *(f"- {question}" for question in questions), ""]).encode())
    return file


def read(file: Path, job_id: str) -> list[str] | None:
    """An item may have any bullet or number, and go on over several lines. None if the file is gone."""
    if not file.exists():
        return None
    if file.is_file() and file.stat().st_size <= MAX_BYTES:
        items = _ITEM.findall(re.sub(r"\r\n?", "\n", decode(file.read_bytes())))
        if 0 < len(items) <= MOST_QUESTIONS:
            return list(map(one_line, items))
    raise Failure(
        "storage",
        f"{file} must list 1 to {MOST_QUESTIONS} questions, each after a `-`, in up to {MAX_BYTES:,} bytes. "
        f"Mend it, then run `copair jobs resume {job_id}`.",
    )
