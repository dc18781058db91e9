"""Works through data that is too large for memory, in batches and in temporary files."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, TypeVar

BATCH_SIZE = 500
_BYTES_IN_MEMORY = 4_000_000
T = TypeVar("T")


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH_SIZE)):
        yield batch


def spooled_file() -> IO[bytes]:
    """Open a private file with no name, which reaches the disk only once it is large. The caller closes it."""
    from tempfile import SpooledTemporaryFile  # slow to import

    return SpooledTemporaryFile(_BYTES_IN_MEMORY)
