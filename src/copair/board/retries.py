"""Repeats a command whose write to a board's server was cut off."""

import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from copair.board.sql.connection import WriteNotMade

P = ParamSpec("P")
T = TypeVar("T")
SECONDS_BETWEEN_TRIES = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)


def until_written(command: Callable[P, T]) -> Callable[P, T]:
    """Return a command that starts again if its write is known not to have been made. It may make only one."""

    @wraps(command)
    def repeated(*args: P.args, **kwargs: P.kwargs) -> T:
        for seconds in SECONDS_BETWEEN_TRIES:
            try:
                return command(*args, **kwargs)
            except WriteNotMade:
                time.sleep(seconds)
        return command(*args, **kwargs)

    return repeated
