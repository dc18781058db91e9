"""A running job's progress on stderr: a live line on a terminal, and sparse plain lines elsewhere."""

import os
import sys
import time
from collections.abc import Iterable

from copair.base.text import duration, one_line
from copair.jobs.folder import Progress

SECONDS_BETWEEN_PLAIN_LINES = 30
FRAMES_PER_SECOND = 10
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
            if batch:
                latest = f"{batch[-1].step}: {batch[-1].text}"
            now = time.time()
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            frame = SPINNER[int(now * FRAMES_PER_SECOND) % len(SPINNER)]
            line = one_line(f"{frame} {duration(now - started)} · {latest}", width - 1)
            if line != drawn:
                print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
                drawn = line
    finally:
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)


def _plain_lines(batches: Iterable[list[Progress]], started: float, every_line: bool) -> None:
    printed_at = time.time()
    latest = None
    for batch in batches:
        for progress in batch:
            latest = progress
            if progress.milestone or every_line:
                printed_at = time.time()
                _print_line(progress, progress.time - started)
        if latest and time.time() - printed_at > SECONDS_BETWEEN_PLAIN_LINES:
            printed_at = time.time()
            _print_line(latest, printed_at - started)


def _print_line(progress: Progress, elapsed: float) -> None:
    print(f"[{duration(max(elapsed, 0))}] {progress.step}: {progress.text}", file=sys.stderr, flush=True)
