"""Looking for a quote in a page. Its typography may differ, and its words and numbers may not."""

import html
import re
import unicodedata
from itertools import pairwise

CONTEXT_CHARACTERS = 600
MOST_SKIPPED_BY_AN_ELLIPSIS = 2000
# A letter of a script that puts spaces between its words.
_LETTER = r"[^\W\d_\u0e00-\u0eff\u2e80-\U0010ffff]"
_TYPOGRAPHY = (
    (r"[\u00ad\u200b-\u200d\u2060\ufeff\ufffe\x02]", ""),  # soft hyphens, also as PDFium gives them, and their like
    (r"[\"`\u00ab\u00bb\u02bc\u2018-\u201f\u2032\u2033\u2039\u203a]", "'"),
    (r"[-\u2010-\u2015\u2212]+", "-"),
    (r"\s+", " "),
)


def plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)  # this also spells out ligatures and the ellipsis
    for pattern, replacement in _TYPOGRAPHY:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def context_of(page: str, quote: str) -> str | None:
    """The quote with the text around it, or None if it is not there. `page` is `plain` already."""
    without_markup = html.unescape(re.sub(r"</?(?:a|b|i|u|em|strong|span|code|mark|sub|sup)\b[^<>]*>", "", quote))
    for spelling in dict.fromkeys((quote, without_markup)):
        pieces = [piece.strip() for piece in re.split(r"\[\.{3}\]|\.{3,}|\. \. \.", plain(spelling))]
        if span := _span(page, [_pattern(piece) for piece in pieces if re.search(r"\w", piece)]):
            return page[max(span[0] - CONTEXT_CHARACTERS, 0) : span[1] + CONTEXT_CHARACTERS]
    return None


def _span(page: str, pieces: list[re.Pattern[str]]) -> tuple[int, int] | None:
    for first in pieces[0].finditer(page) if pieces else ():
        end = first.end()
        for piece in pieces[1:]:
            found = piece.search(page, end, end + MOST_SKIPPED_BY_AN_ELLIPSIS + len(piece.pattern))
            if not found or found.start() - end > MOST_SKIPPED_BY_AN_ELLIPSIS:
                break
            end = found.end()
        else:
            return first.start(), end
    return None


def _pattern(piece: str) -> re.Pattern[str]:
    """Spaces may come and go, except between digits. It may not begin or end in the middle of a word or a number."""
    characters = re.sub(r"(?<!\d) | (?!\d)", "", piece)
    body = "".join(
        re.escape(one) + ("" if re.fullmatch(r"[\d ]{2}", one + following) else " ?")
        for one, following in pairwise(characters)
    )
    start = (
        r"(?<!\d)(?<!\d[.,])(?<! -)" if piece[0].isdigit() else f"(?<!{_LETTER})" * bool(re.match(_LETTER, piece[0]))
    )
    end = r"(?![.,]?\d)" if piece[-1].isdigit() else f"(?!{_LETTER}|'t)" * bool(re.match(_LETTER, piece[-1]))
    return re.compile(start + body + re.escape(characters[-1]) + end, re.IGNORECASE)
