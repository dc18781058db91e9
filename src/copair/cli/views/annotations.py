"""A review for machines that annotate code: SARIF 2.1.0, and GitHub Actions' workflow commands."""

import json
from typing import Any
from urllib.parse import quote

from copair import __version__
from copair.base import records
from copair.base.text import printable
from copair.cli.views import wording
from copair.config.model import SEVERITIES
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result


def sarif(result: Result) -> str:
    rules = [
        {"id": f"copair/{name}", "shortDescription": {"text": f"A fault of {name} severity"}} for name in SEVERITIES
    ]
    notes = [
        *wording.notices(result),
        *(f"{entry.file} was skipped: {entry.reason}" for entry in result.coverage.skipped),
    ]
    invocation = {
        "executionSuccessful": result.verdict != "inconclusive",
        "toolExecutionNotifications": [
            {"level": "warning", "message": _message(note)} for note in dict.fromkeys(notes)
        ],
    }
    run = {
        "tool": {"driver": {"name": "copair", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_sarif_result(finding, result) for finding in result.findings if finding.status != "withdrawn"],
        "properties": {"verdict": result.verdict, "base": result.base, "tree": result.tree},
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}, indent=2
    )


def github(result: Result) -> str:
    lines = []
    for finding in result.findings:
        if finding.status == "withdrawn":
            continue
        properties = {}
        if finding.is_confirmed:
            properties["file"] = finding.file
        if finding.is_confirmed and finding.side == "new":
            properties |= {"line": str(finding.line_start), "endLine": str(finding.line_end)}
        level = _level(finding, result).replace("note", "notice")
        properties["title"] = f"{finding.severity}: {finding.title}"
        lines.append(_command(level, properties, _text(finding, result)))
    lines += [_command("warning", {}, notice) for notice in wording.notices(result)]
    level = {"changes_needed": "error", "inconclusive": "warning"}.get(result.verdict, "notice")
    details = "\n".join([wording.reason(result), *(f"{label}: {text}" for label, text in wording.facts(result))])
    return "\n".join([*lines, _command(level, {"title": f"copair: {wording.VERDICTS[result.verdict]}"}, details)])


def _level(finding: Finding, result: Result) -> str:
    if finding.blocks(result.fail_on):
        return "error"
    if finding.preexisting or finding.severity == "low":
        return "note"
    return "warning"


def _text(finding: Finding, result: Result) -> str:
    where = f"{finding.place} ({', '.join(wording.tags(finding, result))})"
    return "\n".join([finding.title, where, *(f"{label}: {text}" for label, text in wording.paragraphs(finding))])


def _sarif_result(finding: Finding, result: Result) -> dict[str, Any]:
    # GitHub rejects a result with no location, and a path that a model made up must not lead out of the project.
    path = "."
    if finding.is_confirmed or finding.file in result.coverage.reviewed:
        path = finding.file
    location: dict[str, Any] = {"artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"}}
    if finding.is_confirmed and finding.side == "new":
        location["region"] = {"startLine": finding.line_start, "endLine": finding.line_end}
    return {
        "ruleId": f"copair/{finding.severity}",
        "level": _level(finding, result),
        "message": _message(_text(finding, result)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"copair/v1": records.digest([finding.file, finding.quote.split()])[:32]},
        "properties": {"status": finding.status, "preexisting": finding.preexisting, "side": finding.side},
    }


def _message(text: str) -> dict[str, str]:
    """Return a SARIF message with no links, which brackets followed by parentheses would make."""
    return {"text": printable(text).replace("](", "] (")}


def _command(level: str, properties: dict[str, str], message: str) -> str:
    pairs = ",".join(name + "=" + _percent_encode(value, "%\n:,") for name, value in properties.items())
    return f"::{level} {pairs}".rstrip() + "::" + _percent_encode(message, "%\n")


def _percent_encode(text: str, characters: str) -> str:
    return printable(text).translate({ord(character): f"%{ord(character):02X}" for character in characters})
