"""What a sandboxed command may do. Each back end enforces the same policy in its own terms."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from copair.base.folders import exists

Access = Literal["read", "write", "none"]

MAX_LINKS = 40


class PathRule(NamedTuple):
    path: Path
    """A real path, with no symbolic link in it."""
    access: Access


class Link(NamedTuple):
    path: Path
    target: str


@dataclass(frozen=True)
class Policy:
    """An allow-list: a path that no rule covers cannot be read. Where rules nest, the innermost one counts."""

    temporary: Path
    """A private folder for temporary files. It is writable."""
    readable: list[Path] = field(default_factory=list)
    writable: list[Path] = field(default_factory=list)
    hidden: list[Path] = field(default_factory=list)
    network: bool = False

    def rules(self) -> list[PathRule]:
        """Return a rule for each path that exists, outermost first. Of two for one path, the stricter wins."""
        groups: dict[Access, list[Path]] = {
            "write": [self.temporary, *self.writable],
            "read": self.readable,
            "none": self.hidden,
        }
        access_of: dict[str, Access] = {}
        for access, paths in groups.items():
            for path in paths:
                if exists(path):
                    access_of[os.path.realpath(path)] = access
        return [PathRule(Path(path), access_of[path]) for path in sorted(access_of)]

    def links(self) -> list[Link]:
        """Return the symbolic links that a command must follow to reach what it may read, by its usual name."""
        found = {link for path in (*self.readable, *self.writable) for link in links_on_the_way(path)}
        return sorted(found)


def access_to(path: Path, rules: list[PathRule]) -> Access:
    """Return what `rules`, which are in the order of `Policy.rules`, allow at a real path."""
    name = f"{path}/"
    for rule in reversed(rules):
        if name.startswith(f"{rule.path}/".replace("//", "/")):
            return rule.access
    return "none"


def links_on_the_way(path: Path) -> Iterator[Link]:
    """Yield each symbolic link that the system follows when it opens `path`."""
    reached, remaining, followed = "/", list(path.parts), 0
    while remaining and followed < MAX_LINKS:
        step = os.path.normpath(os.path.join(reached, remaining.pop(0)))  # noqa: PTH118 (this runs for every command)
        try:
            target = os.readlink(step)  # noqa: PTH115
        except OSError:
            reached = step
            continue
        yield Link(Path(step), target)
        remaining = [*Path(target).parts, *remaining]
        followed += 1
