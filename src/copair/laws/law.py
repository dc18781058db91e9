"""A law: `.claude/NAME-loop.local.md`. copair reads it, and never edits it."""

import re
from pathlib import Path

from msgspec import Struct

from copair.errors import Refused
from copair.laws import front_matter
from copair.secrets import is_secret_file
from copair.text import decode, listed

MAX_BYTES = 1_000_000
SUFFIX = ".local.md"


class Law(Struct, frozen=True):
    path: Path
    text: str
    promise: str | None
    max_iterations: int | None
    """0 means no cap."""
    areas: list[str]
    """Empty means every area."""
    board: str | None
    session: str | None
    driver: str | None


def law_files(root: Path) -> list[Path]:
    return sorted((root / ".claude").glob(f"*loop*{SUFFIX}"))


def name_of(path: Path) -> str:
    return path.name.removesuffix(SUFFIX).removesuffix("-loop")


def path_for(root: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise Refused(f"A loop's name is made of letters, digits, dots and dashes, which {name!r} is not.")
    return root / ".claude" / f"{name}-loop{SUFFIX}"


def find(roots: list[Path], name: str | None) -> Path:
    """With no name, the only one. The first root that has a match decides."""
    for root in roots:
        matches = [path for path in law_files(root) if name in (None, name_of(path), path.name.removesuffix(SUFFIX))]
        if len(matches) > 1:
            raise Refused(f"Name one of the laws: {listed(list(map(name_of, matches)), 20)}.")
        if matches:
            return matches[0]
    raise Refused(
        f"There is no law .claude/{name or 'NAME'}-loop{SUFFIX}. `copair loop init {name or 'NAME'}` writes one."
    )


def read(path: Path) -> Law:
    try:
        if not path.is_file() or is_secret_file(str(path.resolve())):
            raise Refused(f"The law {path} is gone, or is not a plain file.")
        if path.stat().st_size > MAX_BYTES:
            raise Refused(f"The law {path} is over {MAX_BYTES:,} bytes, which is the limit.")
        fields, text = front_matter.split(decode(path.read_bytes()).replace("\r\n", "\n"))
    except OSError as error:
        raise Refused(f"The law {path} cannot be read: {error.strerror}.") from error
    if not text.strip() or "\0" in text:
        raise Refused(f"The law {path} has no text.")
    first = {key: values[0] for key, values in fields.items() if values}
    if not re.fullmatch(r"[0-9]{1,9}", cap := first.get("max_iterations", "0")):
        raise Refused(f"In the law {path}, max_iterations must be a whole number, not {cap!r}.")
    return Law(
        path=path,
        text=text.strip(),
        promise=first.get("completion_promise"),
        max_iterations=int(cap) if "max_iterations" in first else None,
        areas=area_names(fields.get("areas", [])),
        board=first.get("board"),
        session=first.get("session"),
        driver=first.get("driver"),
    )


def area_names(values: list[str]) -> list[str]:
    names = [name for value in values for part in value.strip("[]").split(",") if (name := part.strip(" \t\"'"))]
    return [] if "all" in map(str.lower, names) else names


def pause_files(path: Path) -> list[Path]:
    """The files that hold this loop alone."""
    return [path.with_name(f"{path.name.removesuffix(SUFFIX)}.stop"), path.with_name(f"{path.name}.stop")]


def stop_file(path: Path) -> Path:
    """The file that holds all of the project's loops."""
    return path.parent.parent / ".stop"


def held_by(path: Path) -> Path | None:
    return next((file for file in (*pause_files(path), stop_file(path)) if file.exists()), None)
