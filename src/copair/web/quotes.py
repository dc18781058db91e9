"""Finds a quote in a page. Its typography may differ, but its words and numbers may not."""

import html
import re
import unicodedata
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

CONTEXT_CHARACTERS = 600
MAX_ELLIPSIS_CHARACTERS = 2000
# Two marks that a quote may leave out, and at which a number does not end.
SUPERSCRIPT = "\u2063"  # before a <sup>
_GROUP = "\u2064"  # a thin space between thousands
# A letter of a script that puts spaces between its words, or a vowel sign of India's, which `\w` leaves out.
_LETTER = r"(?:[^\W\d_\u0e00-\u0eff\u2e80-\U0010ffff]|[\u0900-\u0963\u0980-\u0dff])"
# What NFKC would run together: 10² is not 102.
_BEFORE_NORMALIZING = (
    # Soft hyphens and other invisible marks. One of them can stand between a letter and its accent.
    (rf"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2062{_GROUP}\u2066-\u2069\ufeff]", ""),
    (r"[⁰¹²³⁴-⁹⁻](?<=[0-9].)", r"^\g<0>"),
    (r"[¼-¾⅐-⅞](?<=[0-9].)", r" \g<0>"),
    (r"[\u00a0\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))", _GROUP),
    (r"\u00b4", "'"),
)
_TYPOGRAPHY = (
    (r"[\ufffe\x02]", "- "),  # a hyphen at the end of a line, as PDFium gives it
    (r"['\"`\u00ab\u00bb\u02bc\u2018-\u201f\u2032\u2039\u203a]+", "'"),
    (r"[-\u2010-\u2015\u2212]+", "-"),
    (r"[œŒ]", "oe"),
    (r"[æÆ]", "ae"),
    (r"\u2044", "/"),
    (rf"{SUPERSCRIPT}(?=[\s{SUPERSCRIPT}])", ""),  # a <sup> that holds only a picture, or begins with a space
    (r"\s+", " "),
)
_ELLIPSIS = r"\[\.{3}\]|\(\.{3}\)|\.{3,}|\. \. \."
_TAG = r"(?i)</?(?:a|abbr|b|br|cite|code|em|i|kbd|mark|q|small|span|strong|sub|time|u|var|wbr)\b[^<>]*>|</sup>"
_FOOTNOTES = rf"(?:{SUPERSCRIPT}\[[^\[\]]{{1,20}}\]|(?<=[.,;:])\[\d{{1,3}}\](?:\[\d{{1,3}}\])*)*"
_EMPHASIS = r"(?<![\w*\\])(\*|_{1,3}|~~)(?=[^\s*_~])(.{1,500}?)(?<=[^\s\\])\1(?![^\W_])"
_ESCAPE = r"\\([!-/:-@\[-`{-~])"
_SENTENCE_END = r"(?<!\b[A-Z])(?<!\bal)[.!?]'? (?=[A-Z']|$)|。"  # not after an initial, or "et al."
_WITHIN_A_NUMBER = f"[.,^{SUPERSCRIPT}{_GROUP}]"

_Span = tuple[int, int]


class FoundQuote(NamedTuple):
    context: str
    """The quote with the text around it."""
    skipped: list[str]
    """What the page has in place of each ellipsis."""


def plain(text: str) -> str:
    """Normalize typography and white space."""
    for pattern, replacement in _BEFORE_NORMALIZING:
        text = re.sub(pattern, replacement, text)
    text = unicodedata.normalize("NFKC", text)  # this also spells out ligatures and the ellipsis
    for pattern, replacement in _TYPOGRAPHY:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def find_quote(page: str, quote: str) -> FoundQuote | None:
    """Return where a quote is, or None if it is not there. `page` has been through `plain`."""
    for spelling in _spellings(quote.replace(SUPERSCRIPT, "")):
        pieces = [piece.strip() for piece in re.split(_ELLIPSIS, spelling)]
        spans = _spans(page, [_pattern(piece) for piece in pieces if _has_words(piece)])
        if spans:
            around = page[max(spans[0][0] - CONTEXT_CHARACTERS, 0) : spans[-1][1] + CONTEXT_CHARACTERS]
            skipped = _skipped(page, spans, at_start=not _has_words(pieces[0]), at_end=not _has_words(pieces[-1]))
            return FoundQuote(_readable(around), [_readable(text) for text in skipped if _has_words(text)])
    return None


def _has_words(text: str) -> bool:
    return re.search(r"\w", text) is not None


def _readable(text: str) -> str:
    return text.replace(SUPERSCRIPT, "^").replace(_GROUP, " ").strip()


def _spellings(quote: str) -> list[str]:
    """Return the quote as given, then without HTML, then also without Markdown and surrounding quotes."""
    without_html = html.unescape(re.sub(_TAG, "", quote).replace("<sup>", "^"))
    without_links = re.sub(r"\[([^\[\]]+)\]\([^\s()]*[/#][^\s()]*\)", r"\1", without_html)
    bare = re.sub(r"`|\*\*", "", without_links)
    code_and_prose = without_links.split("`")
    code_and_prose[::2] = map(_without_emphasis, code_and_prose[::2])
    without_emphasis = "".join(code_and_prose)
    unquoted = [plain(text).strip("' ") for text in (bare, without_emphasis, _without_emphasis(bare))]
    return list(dict.fromkeys((plain(quote), plain(without_html), *unquoted)))


def _without_emphasis(text: str) -> str:
    for _ in range(2):  # one kind can be inside another
        text = re.sub(_EMPHASIS, r"\2", text.replace("**", ""))
    return re.sub(_ESCAPE, r"\1", text)


def _spans(page: str, pieces: list[re.Pattern[str]]) -> list[_Span]:
    """Return where each piece of a quote is, or nothing. Of several places, take the one that skips the least."""
    if not pieces:
        return []
    if len(pieces) == 1:
        only = pieces[0].search(page)
        return [only.span()] if only else []
    chains = [[found.span()] for found in pieces[0].finditer(page)]
    for piece in pieces[1:]:
        if not chains:
            return []
        earlier = chains
        ends = [chain[-1][1] for chain in earlier]
        chains = []
        for found in piece.finditer(page, ends[0]):
            chain = earlier[bisect_right(ends, found.start()) - 1]
            if found.start() - chain[-1][1] <= MAX_ELLIPSIS_CHARACTERS:
                chains.append([*chain, found.span()])
    return min(chains, key=lambda chain: chain[-1][1] - chain[0][0], default=[])


def _skipped(page: str, spans: list[_Span], *, at_start: bool, at_end: bool) -> list[str]:
    """Return what each ellipsis stands for. One at the start or the end stands for the rest of that sentence."""
    skipped = [page[before[1] : after[0]] for before, after in pairwise(spans)]
    start, end = spans[0][0], spans[-1][1]
    if at_start:
        skipped.insert(0, re.split(_SENTENCE_END, page[max(start - CONTEXT_CHARACTERS, 0) : start])[-1])
    if at_end and page[end - 1] not in ".!?":
        skipped.append(re.split(_SENTENCE_END, page[end : end + CONTEXT_CHARACTERS])[0])
    return skipped


def _pattern(piece: str) -> re.Pattern[str]:
    """Compile a pattern for part of a quote. A match cannot begin or end inside a word or a number."""
    places = [index for index, character in enumerate(piece) if character not in f" {_GROUP}"]
    body = "".join(_character(piece[one]) + _gap(piece, one, following) for one, following in pairwise(places))
    start = end = ""
    if piece[0].isdigit():
        start = rf"(?<!\d|{_LETTER})(?<!\d{_WITHIN_A_NUMBER})(?<![ (\[=:][-.])(?<!^[-.])"
    elif re.match(_LETTER, piece[0]):
        start = f"(?<!{_LETTER})"
    if piece[-1].isdigit():
        end = rf"(?!{_WITHIN_A_NUMBER}?\d|{_LETTER})"
    elif re.match(_LETTER, piece[-1]):
        end = rf"(?!{_LETTER}|'t\b)"
    return re.compile(start + body + _character(piece[places[-1]]) + end, re.IGNORECASE)


def _character(character: str) -> str:
    return rf"[\^{SUPERSCRIPT}]" if character == "^" else re.escape(character)


def _gap(piece: str, one: int, following: int) -> str:
    """Return a pattern for what may lie between two characters of a quote. Spaces may differ, except in a number."""
    pair, between = piece[one] + piece[following], piece[one + 1 : following]
    if pair.isdigit():
        return {"": f"[{SUPERSCRIPT}{_GROUP}]?", _GROUP: f"[ {_GROUP}]?"}.get(between, f"{_FOOTNOTES}[ {_GROUP}]")
    if re.fullmatch(r"\d[.,]\d", piece[one - 1 : one] + pair):
        return f"{_FOOTNOTES} " if between else f"{SUPERSCRIPT}?"
    if between:
        return f"{_FOOTNOTES} ?{SUPERSCRIPT}?"
    return f"(?:[ {SUPERSCRIPT}]|- )?" if pair.isalpha() else f" ?{SUPERSCRIPT}?"
