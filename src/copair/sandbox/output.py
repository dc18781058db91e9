"""Holds a command's output to a size that a model can be shown."""

from collections import deque


class OutputBuffer:
    """Keeps the first and the last lines of an output of any length."""

    def __init__(self, max_characters: int) -> None:
        self._room = max_characters // 2
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = self._dropped = 0

    def add(self, line: str) -> None:
        if len(line) >= self._room:
            line = f"{line[: self._room - 100]}[... {len(line):,} characters in this line]"
        if not self._tail and self._head_size + len(line) < self._room:
            self._head.append(line)
            self._head_size += len(line) + 1
            return
        self._tail.append(line)
        self._tail_size += len(line) + 1
        while self._tail_size > self._room:
            self._tail_size -= len(self._tail.popleft()) + 1
            self._dropped += 1

    def text(self) -> str:
        lines = list(self._head)
        if self._dropped:
            lines.append(f"[... {self._dropped:,} lines left out ...]")
        return "\n".join([*lines, *self._tail])
