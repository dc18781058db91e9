"""Markdown code spans and code blocks, which no text inside them can close."""

import re


def code_span(text: str) -> str:
    ticks = _longer_run_of_ticks(text, 1)
    if "`" in text:
        return f"{ticks} {text} {ticks}"
    return f"`{text}`"


def code_block(text: str, language: str) -> str:
    ticks = _longer_run_of_ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def _longer_run_of_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
