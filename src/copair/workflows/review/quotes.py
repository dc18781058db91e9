"""Finds a quote in a file. A quote matches whole tokens, whatever the white space between them."""

import re
from bisect import bisect_right
from itertools import accumulate

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character is a token.
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = rf"[^\W{_UNSPACED_SCRIPTS}]+|\S"  # slow to compile, so that is left to its first use


def holds_a_word(quote: str) -> bool:
    return bool(re.search(r"[^\W_]", quote))


def nearest_match(lines: list[str], quote: str, near_line: int) -> tuple[int, int] | None:
    """Return the first and last line, counted from 1, of the occurrence of `quote` that is nearest to `near_line`."""
    tokens = _tokens(quote)
    if not tokens:
        return None
    tokens_by_line = [_tokens(line) for line in lines]
    line_starts = [0, *accumulate(map(len, tokens_by_line))]
    pivot = line_starts[min(max(near_line - 1, 0), len(lines))]
    # The closing spaces keep the quote's last token from matching the start of a longer one.
    text = "".join(tokens_by_line) + " "
    first_after = text.find(tokens + " ", pivot)
    last_before = text.rfind(tokens + " ", 0, pivot + len(tokens))
    matches = [
        (bisect_right(line_starts, start), bisect_right(line_starts, start + len(tokens) - 1))
        for start in (first_after, last_before)
        if start >= 0
    ]
    return min(matches, key=lambda match: abs(match[0] - near_line), default=None)


def _tokens(text: str) -> str:
    """Return the words and the other characters of `text`, each after one space."""
    return " ".join(["", *re.findall(_TOKEN, text)])
