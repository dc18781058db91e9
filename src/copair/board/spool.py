"""Holds more records than should be in memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Generic, TypeVar

import msgspec

from copair.base.spooling import spooled_file

T = TypeVar("T")


class Spool(Generic[T]):
    """A list in a temporary file, which lasts until `stack` closes. Fill it first, then make one pass at a time."""

    def __init__(self, kind: type[T], stack: ExitStack, items: Iterable[T] = ()) -> None:
        self._decoder = msgspec.json.Decoder(kind)
        self._file = stack.enter_context(spooled_file())
        self._length = 0
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        self._file.write(msgspec.json.encode(item) + b"\n")
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return map(self._decoder.decode, self._file)
