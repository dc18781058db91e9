"""A review as Markdown, fit for a pull request's comment."""

import re

from copair.base.markdown import code_block, code_span
from copair.base.text import as_markdown, one_line, printable
from copair.workflows.reports import proof_wording, wording
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result


def review(result: Result, job_id: str) -> str:
    headline = wording.headline(result.verdict, result.findings)
    blocks = [f"# {headline}", wording.reason(result), as_markdown(result.summary)]
    for finding in wording.in_reading_order(result.findings):
        blocks += [*_finding(finding, result), *_script(finding, job_id)]
    if result.replies:
        blocks += ["## Replies", *(f"**{label}:** {as_markdown(text)}" for label, text in wording.conversation(result))]
    for heading, items in (
        ("Risks", result.risks),
        ("Blind spots", result.blind_spots),
        ("Notes", wording.notices(result)),
    ):
        if items:
            blocks += [f"## {heading}", "\n".join(f"- {as_markdown(item)}" for item in items)]
    blocks += ["## Coverage", "\n".join(f"- **{label}:** {as_markdown(text)}" for label, text in wording.facts(result))]
    return "\n\n".join(block for block in blocks if block)


def _finding(finding: Finding, result: Result) -> list[str]:
    code = "\n".join(finding.excerpt.lines) if finding.excerpt else finding.quote
    return [
        f"## {finding.id}, {finding.severity}: {as_markdown(finding.title)}",
        f"{code_span(one_line(finding.place))} ({', '.join(wording.tags(finding, result))})",
        code_block(printable(code), _language_of(finding.file)),
        *(f"**{label}:** {as_markdown(text)}" for label, text in wording.paragraphs(finding)),
    ]


def _script(finding: Finding, job_id: str) -> list[str]:
    blocks = []
    for listing in proof_wording.listings(finding):
        blocks.append(f"**{listing.label}:** {listing.caption}".rstrip())
        if listing.text:
            blocks.append(code_block(printable(listing.text), listing.language))
    if command := proof_wording.rerun_command(finding, job_id):
        blocks.append(f"**Run it:** {code_span(command)}")
    return blocks


def _language_of(file: str) -> str:
    _, dot, extension = file.rpartition(".")
    if not dot:
        return ""
    return re.sub(r"\W", "", extension)
