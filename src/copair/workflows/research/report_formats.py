"""Writes a research report as Markdown and as one self-contained page, with each verdict beside its claim."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple, get_args
from urllib.parse import quote

from copair.base.text import as_markdown, links_in, one_line
from copair.workflows.research.citations import CheckedCitation, CitationVerdict
from copair.workflows.research.model import Result, Statement

NOT_SEARCHED = "no search returned this link"
NO_SOURCE = "(No source is cited for this.)"


class Paragraph(NamedTuple):
    text: str
    citations: list[CheckedCitation]


def is_among(link: str, links: list[str]) -> bool:
    return _bare_link(link) in map(_bare_link, links)


def title(result: Result) -> str:
    assert result.report
    return _flag_unsearched_links(result, result.report.title)


def outline(result: Result) -> Iterator[tuple[str, list[Paragraph]]]:
    """Yield each heading with its paragraphs. A link in the prose that no search returned is flagged there."""
    assert result.report
    citations = iter(result.citations)  # in the order of the report's sources

    def paragraph(statement: Statement) -> Paragraph:
        text = statement.text
        if not statement.sources:
            text += f" {NO_SOURCE}"
        return Paragraph(_flag_unsearched_links(result, text), [next(citations) for _ in statement.sources])

    for section in result.report.all_sections:
        yield (
            _flag_unsearched_links(result, section.heading),
            [paragraph(statement) for statement in section.statements],
        )
    if result.report.doubts:
        yield "Open doubts", [Paragraph(_flag_unsearched_links(result, doubt), []) for doubt in result.report.doubts]
    if result.notices:
        yield "Notes", [Paragraph(notice, []) for notice in result.notices]


def label(citation: CheckedCitation) -> str:
    verdict = citation.verdict.replace("_", " ")
    if citation.from_search is False:
        return f"{verdict}; {NOT_SEARCHED}"
    return verdict


def explanation(citation: CheckedCitation) -> str:
    """Return the reason for a verdict, with what the quote's ellipses leave out."""
    return "; ".join([citation.reason, *(f'the quote skips "{text}"' for text in citation.skipped)])


def tally(citations: list[CheckedCitation]) -> str:
    """Return how many citations have each verdict, from the best to the worst."""
    counts = Counter(citation.verdict for citation in citations)
    entries = [
        f"{counts[verdict]} {verdict.replace('_', ' ')}" for verdict in get_args(CitationVerdict) if counts[verdict]
    ]
    return ", ".join(entries) or "none"


def markdown(result: Result) -> str:
    blocks = [f"# {as_markdown(title(result))}", f"*{as_markdown(result.question)}*"]
    blocks.append(f"Citations: {tally(result.citations)}.")
    for heading, paragraphs in outline(result):
        blocks.append(f"## {as_markdown(heading)}")
        for text, citations in paragraphs:
            blocks += [as_markdown(text), "\n".join(map(_markdown_citation, citations))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def html(result: Result) -> str:
    name = _as_html(title(result))
    parts = [
        '<!doctype html><html><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{name}</title><style>{Path(__file__).with_name('report.css').read_text(encoding='utf-8')}</style>",
        f'<main><h1 dir="auto">{name}</h1><p class="question" dir="auto">{_as_html(result.question)}</p>',
        f'<p class="tally">Citations: {tally(result.citations)}.</p>',
    ]
    for heading, paragraphs in outline(result):
        parts.append(f'<h2 dir="auto">{_as_html(heading)}</h2>')
        for text, citations in paragraphs:
            parts += [f'<p dir="auto">{_as_html(text)}</p>', *map(_html_citation, citations)]
    return "\n".join([*parts, "</main></html>\n"])


def _flag_unsearched_links(result: Result, text: str) -> str:
    unsearched = [link for link in links_in(text) if not is_among(link, result.searched_links)]
    return text + "".join(f" ({NOT_SEARCHED}: {link})" for link in unsearched)


def _markdown_citation(citation: CheckedCitation) -> str:
    link = as_markdown(citation.url)
    address = _web_address(citation.url)
    if address:
        link = f"<{address}>"
    return f'- **{label(citation)}:** "{as_markdown(citation.quote)}" {link} ({as_markdown(explanation(citation))})'


def _html_citation(citation: CheckedCitation) -> str:
    link = _as_html(citation.url)
    address = _web_address(citation.url)
    if address:
        link = f'<a href="{escape(address)}" rel="noreferrer">{link}</a>'
    return (
        f'<figure class="{citation.verdict}"><b>{label(citation)}</b>'
        f'<blockquote dir="auto">{_as_html(citation.quote)}</blockquote>'
        f"<figcaption>{link}<br>{_as_html(explanation(citation))}</figcaption></figure>"
    )


def _web_address(link: str) -> str | None:
    """Return a link quoted for use as an address, or None if it is not http or https."""
    link = link.strip()
    if not link.lower().startswith(("http://", "https://")):
        return None
    return quote(link, safe="%/:?#=&+,;@~")


def _as_html(text: str) -> str:
    return escape(one_line(text))


def _bare_link(link: str) -> str:
    return link.strip().partition("#")[0].rstrip("/")
