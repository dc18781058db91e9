"""The read fence, around a frozen checkout."""

from collections.abc import Iterator
from contextlib import contextmanager

from copair.agents.turn import Fence
from copair.agents.widening import may_write
from copair.config.model import Widening
from copair.git.frozen import frozen_checkout
from copair.git.store import Store


@contextmanager
def read_fence(
    store: Store, tree: str, withheld: list[str], dependencies: list[str], widening: Widening
) -> Iterator[Fence]:
    with frozen_checkout(store, tree, withheld, reusable=not may_write(widening)) as folder:
        yield Fence("read", folder, dependencies, widening)
