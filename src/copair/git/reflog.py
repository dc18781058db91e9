"""Reads the log in which git records each move of a worktree's HEAD."""

import re
from pathlib import Path
from typing import NamedTuple

_LINE = r"(?m)^([0-9a-f]+) ([0-9a-f]+) [^\t\n]*> (\d+) [-+]\d+\t?(.*)$"


class Move(NamedTuple):
    old: str | None
    new: str
    time: int
    message: str

    @property
    def id(self) -> str:
        return f"{self.old} {self.new} {self.time}"

    @property
    def is_checkout(self) -> bool:
        """Whether HEAD went to a commit that was already there."""
        if not self.old:  # a clone, a new worktree or a first pull
            return not self.message.startswith("commit")
        return self.old == self.new or self._says(
            r"(checkout|reset|Branch):"
            r"|(pull|merge|rebase|cherry-pick)[^\n]*: [Ff]ast-forward( \(no commit[^\n]*)?$"
            r"|(pull|rebase)[^\n]*? \((start|finish|abort|reset)\):"
        )

    @property
    def is_clean_pick(self) -> bool:
        """Whether git copied a commit with nobody's help."""
        return self._says(r"cherry-pick:|(pull|rebase)[^\n]*? \(pick\):")

    @property
    def may_keep_files(self) -> bool:
        """Whether the move may have changed the history and not the files, as `reset --soft` and a squash do."""
        return self._says(r"reset:|rebase[^:]* \((squash|fixup)\):")

    def _says(self, pattern: str) -> bool:
        return re.match(pattern, self.message) is not None


def read(git_dir: Path | None) -> list[Move]:
    """Return the moves, oldest first. Git's own commands do not print the commit from which each one began."""
    if not git_dir or not (git_dir / "logs/HEAD").is_file():
        return []
    return _moves_in(git_dir / "logs/HEAD")


def of_remotes(common_dir: Path | None) -> list[Move]:
    """Return the moves of all remote-tracking branches."""
    if not common_dir:
        return []
    logs = filter(Path.is_file, (common_dir / "logs/refs/remotes").rglob("*"))
    return [move for log in logs for move in _moves_in(log)]


def _moves_in(log: Path) -> list[Move]:
    lines = re.findall(_LINE, log.read_bytes().decode(errors="replace"))
    return [Move(_unless_zero(old), new, int(time), message) for old, new, time, message in lines if _unless_zero(new)]


def _unless_zero(commit: str) -> str | None:
    if not commit.strip("0"):
        return None
    return commit
