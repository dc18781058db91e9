"""Reads one page and looks for quotes in it, in a process of its own.

So one deadline covers a name that will not resolve, a page that never ends, and a native parser that hangs or crashes.
"""

import math
import os
import signal
import sys

import msgspec
from msgspec import Struct

from copair.base.errors import Failure
from copair.base.process.command import CommandFailed, run
from copair.config.model import WebSettings


class PageQuotes(Struct, frozen=True):
    contexts: list[str | None] = []
    """For each quote, the text around it, or None if it is not there."""
    problem: str | None = None
    skipped: dict[str, list[str]] = {}
    """By quote, what the page has in place of each of its ellipses."""


class _PageRequest(Struct):
    url: str
    quotes: list[str]
    settings: WebSettings


def read_page(url: str, quotes: list[str], settings: WebSettings) -> PageQuotes:
    request = msgspec.json.encode(_PageRequest(url, quotes, settings))
    try:
        output = run(
            [sys.executable, "-P", "-m", __name__], env=os.environ, stdin=request, timeout=settings.seconds + 30
        )
    except CommandFailed as failed:
        too_slow = failed.status == -signal.SIGALRM
        return PageQuotes(
            problem=f"it took over {settings.seconds:g} s" if too_slow else f"it cannot be read: {failed.said[-200:]}"
        )
    except Failure as failure:
        return PageQuotes(problem=failure.message)
    return msgspec.json.decode(output, type=PageQuotes)


def _serve(request: _PageRequest) -> PageQuotes:
    from copair.web import download, page_text, quotes

    signal.alarm(math.ceil(request.settings.seconds))  # unhandled, so it also ends native code, and an orphan
    try:
        text = quotes.plain(page_text.text_of(download.fetch(request.url, request.settings)))
    except download.PageUnreachable as unreachable:
        return PageQuotes(problem=str(unreachable))
    found = {quote: match for quote in request.quotes if (match := quotes.find_quote(text, quote))}
    return PageQuotes(
        contexts=[found[quote].context if quote in found else None for quote in request.quotes],
        skipped={quote: match.skipped for quote, match in found.items() if match.skipped},
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(
        msgspec.json.encode(_serve(msgspec.json.decode(sys.stdin.buffer.read(), type=_PageRequest)))
    )
