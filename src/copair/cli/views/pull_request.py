"""A review as the comments of a pull request. Whatever a model or a file has said stays text there."""

import re
from pathlib import Path

from copair.base.markdown import code_block, code_span
from copair.base.secrets import mask
from copair.base.text import as_markdown, one_line, printable
from copair.workflows.reports import proof_wording, wording
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result
from copair.workflows.review.pull_request.history import Posted
from copair.workflows.review.pull_request.post import Standing

MAX_TITLE_CHARACTERS = 150
MAX_PARAGRAPH_CHARACTERS = 3000
_LEFT_OUT = "*Some of this is left out, since a comment has no room for it.*"
# GitHub makes a link of an address or an issue's number, and a mention of more than `as_markdown` expects.
_LINK_START = re.compile(r"(?i)(?:@(?!&#8203;)|:(?=//)|\bwww(?=\.)|\bGH-(?=\d)|(?<!@&)#(?=\d))")


def finding(found: Finding, room: int, *, result: Result, with_proofs: bool) -> str:
    blocks = [
        f"**{found.severity.capitalize()}: {_text(found.title, MAX_TITLE_CHARACTERS)}**",
        f"{_place(found)} ({', '.join(_tags(found, result))})",
        *(f"**{label}:** {_text(text)}" for label, text in wording.paragraphs(found)),
        *_script(found, result, with_proofs),
    ]
    return _fitted(blocks, room)


def summary(standing: Standing, room: int) -> str:
    result = standing.result
    shown = [found for found in wording.in_reading_order(result.findings) if found.status != "withdrawn"]
    facts = [("Scope", wording.scope(result.scope, result.base)), *wording.coverage(result.coverage)]
    facts += [("Reviewer", text) for label, text in wording.facts(result) if label == "Reviewer"]
    blocks = [
        f"## copair: {wording.headline(result.verdict, result.findings)}",
        wording.reason(result),
        _text(result.summary),
        *(f"**{label}:** {_text(text)}" for label, text in facts),
    ]
    sections = {
        "Findings": [_row(found, standing) for found in shown if found.progress != "fixed"],
        "Reported earlier, and not shown to be fixed": [_earlier_row(entry) for entry in standing.undecided],
        "Fixed": [_earlier_row(entry) for entry in standing.fixed],
        "Notes": [_text(notice) for notice in dict.fromkeys([*result.notices, *standing.notices])],
        "Risks": [_text(risk) for risk in result.risks],
        "Blind spots": [_text(spot) for spot in result.blind_spots],
    }
    for heading, rows in sections.items():
        if rows:
            blocks += [f"### {heading}", *(f"- {row}" for row in rows)]
    return _fitted(blocks, room)


def _script(found: Finding, result: Result, with_proofs: bool) -> list[str]:
    listings = proof_wording.listings(found)
    if listings and proof_wording.is_about_security(found, result) and not with_proofs:
        return ["**Script:** not posted, since this is a security finding."]
    blocks = []
    for listing in listings:
        block = f"**{listing.label}:** {listing.caption}".rstrip()
        if listing.text and (with_proofs or listing is listings[0]):
            block += "\n\n" + code_block(printable(mask(listing.text)), listing.language)
        blocks.append(block)
    return blocks


def _row(found: Finding, standing: Standing) -> str:
    entry = standing.places.get(found.id)
    tags = _tags(found, standing.result)
    if entry and entry.is_resolved:
        tags.append("its thread is resolved, but it is not dismissed")
    row = f"{_heading(found, entry)} ({', '.join(tags)})"
    if found.dismissal:
        row += f". {_text(f'By {found.dismissal.by}: {found.dismissal.reason}')}"
    return row


def _earlier_row(entry: Posted) -> str:
    return _heading(entry.finding, entry)


def _heading(found: Finding, entry: Posted | None) -> str:
    title = _text(found.title, MAX_TITLE_CHARACTERS)
    if entry:
        title = f"[{title}]({entry.comment.html_url})"
    return f"**{found.severity.capitalize()}:** {title}, {_place(found)}"


def _tags(found: Finding, result: Result) -> list[str]:
    tags = wording.tags(found, result)
    if found.blocks(result.fail_on):
        tags.insert(0, "blocking")
    return tags


def _place(found: Finding) -> str:
    return code_span(one_line(mask(found.place), MAX_TITLE_CHARACTERS))


def _text(text: str, most: int = MAX_PARAGRAPH_CHARACTERS) -> str:
    """Return text as one masked line that mentions nobody, links to nothing and does not name the user's home."""
    text = mask(text).replace(f"{Path.home()}/", "~/")
    return _LINK_START.sub(r"\g<0>&#8203;", as_markdown(one_line(text, most)))


def _fitted(blocks: list[str], room: int) -> str:
    """Join the blocks that fit. None is cut, since half a script is no use, and an open fence swallows what follows."""
    blocks = [block for block in blocks if block]
    whole = "\n\n".join(blocks)
    if len(whole) <= room:
        return whole
    kept = []
    room -= len(_LEFT_OUT)
    for block in blocks:
        size = len(block) + len("\n\n")
        if size <= room:
            kept.append(block)
            room -= size
    return "\n\n".join([*kept, _LEFT_OUT])
