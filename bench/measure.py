"""Timing that is fair on a busy machine."""

import statistics
import time
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    limit: float
    detail: str


def ratio(name, limit, subject, baseline, rounds=15, before=lambda: None):
    """The two take turns, so that both meet the same load. The first round warms caches and is not counted."""
    times = []
    for _ in range(rounds + 1):
        before()
        times.append((seconds(subject), seconds(baseline)))
    return ratio_of_medians(name, limit, times[1:])


def ratio_of_medians(name, limit, times):
    ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
    return Figure(name, ours / theirs, limit, f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms")


def seconds(action, code=0):
    started = time.perf_counter()
    run = action()
    elapsed = time.perf_counter() - started
    assert run.code == code, run.err
    return elapsed
