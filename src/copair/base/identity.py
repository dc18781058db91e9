"""Tells which state folder is a project's, wherever the project has been moved to.

A project carries a random id. The state folder records where the project with that id was last seen, so one that turns
up elsewhere has either moved or is a copy. A project without an id is known by its path.
"""

import hashlib
import os
import re
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.base import records

_ATTRIBUTE = "user.copair.id"
Move = tuple[str, str]
"""A folder's old path and its new one."""


class Checkout(Struct, frozen=True):
    first: str
    """Where it was first seen."""
    now: str


class Location(Struct, frozen=True):
    """Where a project was last seen."""

    key: str
    anchor: Path
    checkouts: dict[str, Checkout] = {}
    moves: list[Move] = []
    """Those that some records have yet to follow."""
    keeps_its_id: bool = True
    """False if the id is in `.copair/` alone, which the user may delete."""
    format: int = 1


class Identity:
    """A project's id and the key of its state folder. Making one writes nothing.

    `anchor` is git's common directory or, without git, the project's folder.
    """

    def __init__(self, anchor: Path, id_name: str, state_home: Path, in_git: bool) -> None:
        self._anchor = anchor
        self._id_name = id_name
        self._id_file = anchor / id_name
        self._state_home = state_home
        self._in_git = in_git
        self.id = self._id_at(anchor)
        self.last_seen = self._location_of(self.id)
        """For a copy, this is where its original is."""
        self.is_copy = self._is_copy()
        if self.last_seen and not self.is_copy:
            self.key = self.last_seen.key
        else:
            self.key = self._key_by_path()

    def location_now(self, checkouts: dict[str, Path]) -> Location:
        """Return the project's location as it should be recorded, given where its checkouts are."""
        before = self.last_seen or Location(self.key, self._anchor)
        moves = [(str(before.anchor), str(self._anchor))]
        known = {name: checkout for name, checkout in before.checkouts.items() if (self._anchor / name).exists()}
        for name, root in checkouts.items():
            earlier = known.get(name, Checkout(str(root), str(root)))
            moves.append((earlier.now, str(root)))
            known[name] = replace(earlier, now=str(root))
        if self.is_copy:
            known = {name: replace(checkout, first=checkout.now) for name, checkout in known.items()}
        return Location(
            key=self.key,
            anchor=self._anchor,
            checkouts=known,
            moves=[*before.moves, *_outermost(moves)],
            keeps_its_id=self._in_git or bool(_read_attribute(self._anchor)),
        )

    def is_recorded_as(self, location: Location) -> bool:
        """Tell whether `mark` and `record` would change nothing."""
        if location != self.last_seen:
            return False
        if not self._id_file.exists():
            return not self._id_file.parent.exists()
        return self._holds_the_original(self.key)

    def mark(self) -> bool:
        """Write the id into the project, and return whether there was a place for it. A copy gets a new one.

        Outside git no `.copair/` is made for it, since that would turn the folders below into one project.
        """
        if not self.id or self.is_copy:
            self.id = os.urandom(16).hex()
        if self._in_git:
            self._id_file.parent.mkdir(exist_ok=True)
        else:
            _write_attribute(self._anchor, self.id)
        if self._id_file.parent.is_dir() and _read_file(self._id_file) != self.id:
            records.write_bytes(self._id_file, self.id.encode())
        return self._id_at(self._anchor) == self.id

    def record(self, location: Location) -> None:
        """Store the location, and claim the state folder, which has to exist."""
        file = self._location_file(self.id)
        if records.read_if_intact(file, Location) != location:
            records.write(file, location)
        claim = self._claim(self.key)
        link = claim.with_name(".id-link")
        try:
            link.unlink(missing_ok=True)
            os.link(self._id_file, link, follow_symlinks=False)
            link.replace(claim)
            records.sync(claim.parent)
        except OSError:  # there is no such file, or it is on another file system
            if _read_file(claim) != self.id or claim.stat().st_nlink > 1:
                records.write_bytes(claim, self.id.encode())
        finally:
            link.unlink(missing_ok=True)  # a rename onto the same file leaves both names

    def _is_copy(self) -> bool:
        """Tell whether the project is not where it was last seen, while its original still exists."""
        if not self.last_seen:
            return False
        old_anchor, key = self.last_seen.anchor, self.last_seen.key
        if old_anchor == self._anchor or _is_same_file(old_anchor, self._anchor):
            return False
        if self._holds_the_original(key):
            return _read_file(old_anchor / self._id_name) == self.id  # `cp -al` copies by linking
        return self._id_at(old_anchor) == self.id or self._original_is_elsewhere(key)

    def _holds_the_original(self, key: str) -> bool:
        return _is_same_file(self._claim(key), self._id_file)

    def _original_is_elsewhere(self, key: str) -> bool:
        """Tell whether the file that the claim is a hard link to still exists, as it does after a rename."""
        return self._claim(key).stat().st_nlink > 1 and not self._holds_the_original(key)

    def _key_by_path(self) -> str:
        """Return the first of this path's keys that no other project has claimed. 0.1.0 used the very first."""
        for attempt in count():
            key = hashlib.sha256(bytes(self._anchor) + b"\0" * attempt).hexdigest()[:16]
            owner = _read_file(self._claim(key))
            if not owner:
                return key
            if not self.id and self._has_lost(owner):
                self.id, self.last_seen = owner, self._location_of(owner)
                return key
        raise AssertionError

    def _has_lost(self, project_id: str) -> bool:
        """Tell whether this project had that id until its `.copair/` was deleted."""
        location = self._location_of(project_id)
        if not location or location.keeps_its_id:
            return False
        return location.anchor == self._anchor and not self._original_is_elsewhere(location.key)

    def _location_of(self, project_id: str) -> Location | None:
        if not project_id:
            return None
        with suppress(PermissionError):  # a sandbox may hide the state folder
            location = records.read_if_intact(self._location_file(project_id), Location)
            if location and _read_file(self._claim(location.key)) == project_id:
                return location
            for claim in self._state_home.glob("projects/*/id"):
                if _read_file(claim) == project_id:
                    return Location(claim.parent.name, self._anchor)
        return None

    def _id_at(self, anchor: Path) -> str:
        return _read_file(anchor / self._id_name) or _read_attribute(anchor)

    def _claim(self, key: str) -> Path:
        """Return the file that says whose a state folder is. Where it can be, it is a hard link to the id file."""
        return self._state_home / "projects" / key / "id"

    def _location_file(self, project_id: str) -> Path:
        return self._state_home / "ids" / f"{project_id}.json"


def _outermost(moves: list[Move]) -> list[Move]:
    """Return the moves that change a path, without those that follow from the move of a folder above."""
    kept: list[Move] = []
    for old, new in sorted(moves):
        expected = moved(old, kept)
        if expected != new:
            kept.append((expected, new))
    return kept


def moved(path: str, moves: list[Move]) -> str:
    """Return where a path is after each of the moves in turn."""
    for old, new in moves:
        is_there_already = _is_under(new, old) and _is_under(path, new)  # a folder can move below its old path
        if _is_under(path, old) and not is_there_already:
            path = new + path.removeprefix(old)
    return path


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def _read_file(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return _as_id(file.read(64))
    return ""


def _read_attribute(folder: Path) -> str:
    if sys.platform == "linux":
        with suppress(OSError):
            return _as_id(os.getxattr(folder, _ATTRIBUTE))
    return ""


def _write_attribute(folder: Path, project_id: str) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(folder, _ATTRIBUTE, project_id.encode())


def _as_id(data: bytes) -> str:
    """Return the id that was read, or nothing if it is not one. It becomes a file's name."""
    if re.fullmatch(rb"[0-9a-f]{32}", data):
        return data.decode()
    return ""


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
