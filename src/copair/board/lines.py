"""A board as JSON Lines: the format of `todo export`, and of the backup."""

from collections.abc import Iterable, Iterator

import msgspec

from copair.board.model import Change, Contents, Fields, Phase, Task
from copair.errors import NewerFormat, Refused

FORMAT = 1


def encode(contents: Contents) -> Iterator[bytes]:
    yield line("board", {"format": FORMAT, "settings": contents.settings})
    for kind, items in (("phase", contents.phases), ("task", contents.tasks), ("change", contents.changes)):
        yield from (line(kind, item) for item in items)


def line(kind: str, item: object) -> bytes:
    return msgspec.json.encode({"type": kind, **msgspec.to_builtins(item)}) + b"\n"


def could_begin_a_write(text: str) -> bool:
    opening = '{"type":"write"'
    return text.startswith(opening) or opening.startswith(text)


def decode(lines: Iterable[str], source: str) -> tuple[Contents, list[Change]]:
    """The board, and the writes that a backup has appended to it. A line with no `type` is a task."""
    contents, writes = Contents(), []
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        fields = _as_object(text, place := f"{source}, line {number}")
        try:
            match fields.pop("type", "task"):
                case "board":
                    if msgspec.convert(fields.get("format"), int) > FORMAT:
                        raise NewerFormat(source, "refused")
                    contents.settings = msgspec.convert(fields.get("settings", {}), dict[str, str])
                case "phase":
                    contents.phases.append(msgspec.convert(fields, Phase))
                case "task":
                    contents.tasks.append(msgspec.convert(fields, Task))
                case "change":
                    contents.changes.append(msgspec.convert(fields, Change))
                case "write":
                    writes.append(msgspec.convert(fields, Change))
                case unknown:
                    raise Refused(f"{place}: there is no type {unknown!r}.")
        except msgspec.ValidationError as error:
            raise Refused(f"{place}: {error}.") from error
    return contents, writes


def _as_object(text: str, place: str) -> Fields:
    try:
        return msgspec.json.decode(text, type=Fields)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f"{place}: {error}. Each line must be one JSON object.") from error
