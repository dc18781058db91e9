"""A research report as Markdown and as one self-contained page, with each verdict beside its claim."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple, get_args
from urllib.parse import quote

from copair.base.text import as_markdown, links_in, one_line
from copair.workflows.research.citations import Checked, Verdict
from copair.workflows.research.model import Result, Statement

NOT_SEARCHED = "no search returned this link"
NO_SOURCE = "(No source is cited for this.)"


class Paragraph(NamedTuple):
    text: str
    citations: list[Checked]


def is_among(link: str, links: list[str]) -> bool:
    return _bare(link) in map(_bare, links)


def marked(result: Result, text: str) -> str:
    orphans = [link for link in links_in(text) if not is_among(link, result.searched_links)]
    return text + "".join(f" ({NOT_SEARCHED}: {link})" for link in orphans)


def title(result: Result) -> str:
    assert result.report
    return marked(result, result.report.title)


def outline(result: Result) -> Iterator[tuple[str, list[Paragraph]]]:
    """Each heading with its paragraphs. A link in the prose that no search returned is marked there."""
    assert result.report
    checked = iter(result.citations)

    def paragraph(statement: Statement) -> Paragraph:
        text = statement.text if statement.sources else f"{statement.text} {NO_SOURCE}"
        return Paragraph(marked(result, text), [next(checked) for _ in statement.sources])

    for section in result.report.all_sections:
        yield marked(result, section.heading), list(map(paragraph, section.statements))
    doubts = [marked(result, doubt) for doubt in result.report.doubts]
    for heading, texts in (("Open doubts", doubts), ("Notes", result.notices)):
        if texts:
            yield heading, [Paragraph(text, []) for text in texts]


def mark(citation: Checked) -> str:
    return citation.verdict.replace("_", " ") + (f"; {NOT_SEARCHED}" if citation.from_search is False else "")


def tally(checked: list[Checked]) -> str:
    """From the best verdict to the worst."""
    counts = Counter(one.verdict for one in checked)
    found = [f"{counts[verdict]} {verdict.replace('_', ' ')}" for verdict in get_args(Verdict) if counts[verdict]]
    return ", ".join(found) or "none"


def markdown(result: Result) -> str:
    blocks = [f"# {as_markdown(title(result))}", f"*{as_markdown(result.question)}*"]
    blocks.append(f"Citations: {tally(result.citations)}.")
    for heading, paragraphs in outline(result):
        blocks.append(f"## {as_markdown(heading)}")
        for text, citations in paragraphs:
            sources = [
                f'- **{mark(one)}:** "{as_markdown(one.quote)}" {_markdown_link(one.url)} ({as_markdown(one.reason)})'
                for one in citations
            ]
            blocks += [as_markdown(text), "\n".join(sources)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def html(result: Result) -> str:
    name = _text(title(result))
    parts = [
        '<!doctype html><html><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{name}</title><style>{Path(__file__).with_name('report.css').read_text(encoding='utf-8')}</style>",
        f'<main><h1 dir="auto">{name}</h1><p class="question" dir="auto">{_text(result.question)}</p>',
        f'<p class="tally">Citations: {tally(result.citations)}.</p>',
    ]
    for heading, paragraphs in outline(result):
        parts.append(f'<h2 dir="auto">{_text(heading)}</h2>')
        for text, citations in paragraphs:
            parts += [f'<p dir="auto">{_text(text)}</p>', *map(_html_citation, citations)]
    return "\n".join([*parts, "</main></html>\n"])


def _html_citation(one: Checked) -> str:
    address = _address(one.url)
    link = f'<a href="{escape(address)}" rel="noreferrer">{_text(one.url)}</a>' if address else _text(one.url)
    return (
        f'<figure class="{one.verdict}"><b>{mark(one)}</b><blockquote dir="auto">{_text(one.quote)}</blockquote>'
        f"<figcaption>{link}<br>{_text(one.reason)}</figcaption></figure>"
    )


def _markdown_link(link: str) -> str:
    return f"<{address}>" if (address := _address(link)) else as_markdown(link)


def _address(link: str) -> str | None:
    """Only the web's own schemes become links."""
    return (
        quote(link.strip(), safe="%/:?#=&+,;@~") if link.strip().lower().startswith(("http://", "https://")) else None
    )


def _text(text: str) -> str:
    return escape(one_line(text))


def _bare(link: str) -> str:
    return link.strip().partition("#")[0].rstrip("/")
