"""A law: `.claude/NAME-loop.local.md`. copair reads it, and never edits it."""

import re
from pathlib import Path

from msgspec import Struct

from copair.base import front_matter
from copair.base.errors import Refused
from copair.base.secrets import is_secret_file
from copair.base.text import listed, one_line, read_text

KEYS = ("completion_promise", "max_iterations", "areas", "board", "session", "driver")
MAX_BYTES = 1_000_000
MAX_ITERATIONS = 999_999_999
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
    driver: str | None


def law_files(root: Path) -> list[Path]:
    """List the laws, without the hidden files that macOS and editors leave beside them."""
    return sorted(path for path in (root / ".claude").glob(f"*loop*{SUFFIX}") if not path.name.startswith("."))


def name_of(path: Path) -> str:
    return path.name.removesuffix(SUFFIX).removesuffix("-loop")


def root_of(path: Path) -> Path:
    """Return the top folder of the worktree that a law is in."""
    return path.parent.parent


def path_for(root: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,49}", name):
        raise Refused(f"The name {one_line(name, 60)!r} is not valid. Use up to 50 letters, digits, dots and dashes.")
    return root / ".claude" / f"{name}-loop{SUFFIX}"


def find(roots: list[Path], name: str | None) -> Path:
    """Find a law by name, or the only one if no name is given. The first root that has a match decides."""
    for root in roots:
        matches = [path for path in law_files(root) if name in (None, name_of(path), path.name.removesuffix(SUFFIX))]
        if len(matches) > 1:
            raise Refused(f"There are several laws. Name one of them: {listed(list(map(name_of, matches)), 20)}.")
        if matches:
            return matches[0]
    raise Refused(
        f"There is no law .claude/{name or 'NAME'}-loop{SUFFIX}. `copair loop init {name or 'NAME'}` writes one."
    )


def read(path: Path) -> Law:
    fields, text, problem = _split(path)
    if problem:
        raise Refused(f"In the law {path}, {problem}.")
    if "\0" in text:
        raise Refused(f"The law {path} is not plain text. Save it as UTF-8.")
    if not text.strip():
        raise Refused(f"The law {path} has no text.")
    given = {key: " ".join(values) for key, values in fields.items() if values}
    cap = given.get("max_iterations", "0")
    if not re.fullmatch(r"[0-9]{1,9}", cap):
        raise Refused(f"In the law {path}, max_iterations must be a whole number, not {one_line(cap, 60)!r}.")
    return Law(
        path=path,
        text=text.strip(),
        promise=given.get("completion_promise"),
        max_iterations=int(cap) if "max_iterations" in given else None,
        areas=area_names(fields.get("areas", [])),
        board=given.get("board"),
        driver=given.get("driver"),
    )


def areas_if_bound(path: Path, sessions: list[str]) -> list[str] | None:
    """Return the law's areas if it names one of these sessions, even if the law has a mistake elsewhere."""
    fields = _split(path).fields
    return area_names(fields.get("areas", [])) if set(fields.get("session", [])) & set(sessions) else None


def area_names(values: list[str]) -> list[str]:
    names = [name for value in values for part in value.strip("[]").split(",") if (name := part.strip(" \t\"'"))]
    return [] if "all" in map(str.lower, names) else names


def pause_files(path: Path) -> list[Path]:
    """Return the files that pause only this loop."""
    return [path.with_name(f"{path.name.removesuffix(SUFFIX)}.stop"), path.with_name(f"{path.name}.stop")]


def stop_files(path: Path, main_root: Path) -> list[Path]:
    """Return the files that pause all loops: one in the law's worktree, and one in the main worktree."""
    return [root / ".stop" for root in dict.fromkeys((root_of(path), main_root))]


def active_pause_file(path: Path, main_root: Path) -> Path | None:
    return next((file for file in (*pause_files(path), *stop_files(path, main_root)) if file.exists()), None)


def _split(path: Path) -> front_matter.FrontMatter:
    try:
        if not path.is_file() or is_secret_file(str(path.resolve())):
            raise Refused(f"The law {path} is gone, or is not a plain file.")
        return front_matter.split(read_text(path, MAX_BYTES), KEYS)
    except OSError as error:
        raise Refused(f"The law {path} cannot be read: {error.strerror}.") from error
