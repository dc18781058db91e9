"""A running job's progress on stderr: a live line on a terminal, and sparse plain lines elsewhere."""

import os
import sys
import time
from collections.abc import Iterable

from copair.base.text import duration, one_line
from copair.jobs.folder import Progress

SECONDS_BETWEEN_PLAIN_LINES = 30
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
CLEAR_LINE = "\r\x1b[2K"


def show_progress(batches: Iterable[list[Progress]], started: float, every_line: bool = False) -> None:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not every_line:
        _live_line(batches, started)
    else:
        _plain_lines(batches, started, every_line)


def _live_line(batches: Iterable[list[Progress]], started: float) -> None:
    latest, drawn = "starting", ""
    try:
        for batch in batches:
            latest = f"{batch[-1].step}: {batch[-1].text}" if batch else latest
            now = time.time()
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            line = one_line(f"{SPINNER[int(now * 10) % len(SPINNER)]} {duration(now - started)} · {latest}", width - 1)
            if line != drawn:
                print(CLEAR_LINE + (drawn := line), end="", file=sys.stderr, flush=True)
    finally:
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)


def _plain_lines(batches: Iterable[list[Progress]], started: float, every_line: bool) -> None:
    printed_at, latest = time.time(), None

    def say(progress: Progress, when: float) -> None:
        print(f"[{duration(max(when - started, 0))}] {progress.step}: {progress.text}", file=sys.stderr, flush=True)

    for batch in batches:
        for latest in batch:
            if latest.milestone or every_line:
                say(latest, printed_at := latest.time)
        if latest and time.time() - printed_at > SECONDS_BETWEEN_PLAIN_LINES:
            say(latest, printed_at := time.time())
