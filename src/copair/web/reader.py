"""Reads one page and looks for quotes in it, in a process of its own.

So one deadline covers a name that will not resolve, a page that never ends, and a native parser that hangs or crashes.
"""

import math
import os
import signal
import sys

import msgspec
from msgspec import Struct

from copair.config.model import Web
from copair.errors import Failure
from copair.process.command import CommandFailed, run


class Reading(Struct, frozen=True):
    contexts: list[str | None] = []
    """For each quote, the text around it, or None if it is not there."""
    problem: str | None = None


class _Order(Struct):
    url: str
    quotes: list[str]
    settings: Web


def read_page(url: str, quotes: list[str], settings: Web) -> Reading:
    order = msgspec.json.encode(_Order(url, quotes, settings))
    try:
        output = run([sys.executable, "-P", "-m", __name__], env=os.environ, stdin=order, timeout=settings.seconds + 30)
    except CommandFailed as failed:
        too_slow = failed.status == -signal.SIGALRM
        return Reading(
            problem=f"it took over {settings.seconds:g} s" if too_slow else f"it cannot be read: {failed.said[-200:]}"
        )
    except Failure as failure:
        return Reading(problem=failure.message)
    return msgspec.json.decode(output, type=Reading)


def _serve(order: _Order) -> Reading:
    from copair.web import fetching, page_text, quotes

    signal.alarm(math.ceil(order.settings.seconds))  # unhandled, so it also ends native code, and an orphan
    try:
        text = quotes.plain(page_text.text_of(fetching.fetch(order.url, order.settings)))
    except fetching.Unreachable as unreachable:
        return Reading(problem=str(unreachable))
    return Reading([quotes.context_of(text, quote) for quote in order.quotes])


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_serve(msgspec.json.decode(sys.stdin.buffer.read(), type=_Order))))
