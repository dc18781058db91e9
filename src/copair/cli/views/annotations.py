"""A review for machines that annotate code: SARIF 2.1.0, and GitHub Actions' workflow commands."""

import json
import re
import textwrap
from typing import Any
from urllib.parse import quote

import msgspec

from copair import __version__
from copair.base import records
from copair.base.text import printable
from copair.cli.views import proof_wording, wording
from copair.config.model import SEVERITIES, Severity
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result

# GitHub code scanning turns these scores back into the same four names.
SECURITY_SCORES: dict[Severity, str] = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
MAX_WEAKNESSES = 5


def sarif(result: Result, job_id: str) -> str:
    findings = _to_annotate(result)
    general_rules = [_general_rule(severity) for severity in SEVERITIES]
    rules = {rule["id"]: rule for rule in [*general_rules, *map(_rule, findings)]}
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
        "tool": {"driver": {"name": "copair", "version": __version__, "rules": list(rules.values())}},
        "invocations": [invocation],
        "results": [_sarif_result(finding, result, job_id) for finding in findings],
        "properties": {"verdict": result.verdict, "base": result.base, "tree": result.tree},
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}, indent=2
    )


def github(result: Result, job_id: str) -> str:
    lines = []
    for finding in _to_annotate(result):
        properties = {}
        if finding.is_confirmed:
            properties["file"] = finding.file
        if finding.is_confirmed and finding.side == "new":
            properties |= {"line": str(finding.line_start), "endLine": str(finding.line_end)}
        level = _level(finding, result).replace("note", "notice")
        properties["title"] = f"{finding.severity}: {finding.title}"
        lines.append(_command(level, properties, _text(finding, result, job_id)))
    lines += [_command("warning", {}, notice) for notice in wording.notices(result)]
    level = {"changes_needed": "error", "inconclusive": "warning"}.get(result.verdict, "notice")
    if wording.passes_with_open_findings(result.verdict, result.findings):
        level = "warning"
    headline = wording.headline(result.verdict, result.findings)
    details = "\n".join([wording.reason(result), *(f"{label}: {text}" for label, text in wording.facts(result))])
    return "\n".join([*lines, _command(level, {"title": f"copair: {headline}"}, details)])


def _to_annotate(result: Result) -> list[Finding]:
    return [finding for finding in wording.in_reading_order(result.findings) if finding.status != "withdrawn"]


def _general_rule(severity: Severity) -> dict[str, Any]:
    return {"id": f"copair/{severity}", "shortDescription": {"text": f"A fault of {severity} severity"}}


def _rule(finding: Finding) -> dict[str, Any]:
    """Return a finding's rule. GitHub reads a weakness and its severity from the rule, so each pair needs its own."""
    if not finding.cwe and not finding.exploitability:
        return _general_rule(finding.severity)
    numbers = _cwe_numbers(finding.cwe or "")
    weakness = "+".join(f"CWE-{number}" for number in numbers) or "security"
    return {
        "id": f"copair/{finding.severity}/{weakness.lower()}",
        "shortDescription": {"text": f"A vulnerability of {finding.severity} severity ({weakness})"},
        "properties": {
            "tags": ["security", *(f"external/cwe/cwe-{number:03}" for number in numbers)],
            "security-severity": SECURITY_SCORES[finding.severity],
        },
    }


def _cwe_numbers(text: str) -> list[int]:
    """Return the first few weaknesses that a reviewer named, as in "CWE-89: SQL injection" or a bare "89"."""
    numbers = re.findall(r"(?:^\s*|CWE[-_ :]*)([0-9]{1,5})\b", text, re.IGNORECASE)
    return list(dict.fromkeys(map(int, numbers)))[:MAX_WEAKNESSES]


def _level(finding: Finding, result: Result) -> str:
    if finding.blocks(result.fail_on):
        return "error"
    if finding.preexisting or finding.severity == "low":
        return "note"
    return "warning"


def _text(finding: Finding, result: Result, job_id: str) -> str:
    where = f"{finding.place} ({', '.join(wording.tags(finding, result))})"
    lines = [finding.title, where, *(f"{label}: {text}" for label, text in wording.paragraphs(finding))]
    for listing in proof_wording.listings(finding):
        lines.append(f"{listing.label}: {listing.caption}".rstrip())
        if listing.text:
            lines.append(textwrap.indent(listing.text, "    "))
    if command := proof_wording.rerun_command(finding, job_id):
        lines.append(f"Run it: {command}")
    return "\n".join(lines)


def _sarif_result(finding: Finding, result: Result, job_id: str) -> dict[str, Any]:
    # GitHub rejects a result with no location, and a path that a model made up must not lead out of the project.
    path = "."
    if finding.is_confirmed or finding.file in result.coverage.reviewed:
        path = finding.file
    location: dict[str, Any] = {"artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"}}
    if finding.is_confirmed and finding.side == "new":
        location["region"] = {"startLine": finding.line_start, "endLine": finding.line_end}
    return {
        "ruleId": _rule(finding)["id"],
        "level": _level(finding, result),
        "message": _message(_text(finding, result, job_id)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"copair/v1": records.digest([finding.file, finding.quote.split()])[:32]},
        "properties": _properties(finding),
    }


def _properties(finding: Finding) -> dict[str, Any]:
    """Return the fields of a finding for which SARIF has no place, under the names that they have in JSON."""
    names = ("status", "preexisting", "side", "repro", "proof", "witness", "seconded", "cwe", "exploitability")
    return {name: msgspec.to_builtins(getattr(finding, name)) for name in names}


def _message(text: str) -> dict[str, str]:
    """Return a SARIF message with no links, which brackets followed by parentheses would make."""
    return {"text": printable(text).replace("](", "] (")}


def _command(level: str, properties: dict[str, str], message: str) -> str:
    pairs = ",".join(name + "=" + _percent_encode(value, "%\n:,") for name, value in properties.items())
    return f"::{level} {pairs}".rstrip() + "::" + _percent_encode(message, "%\n")


def _percent_encode(text: str, characters: str) -> str:
    return printable(text).translate({ord(character): f"%{ord(character):02X}" for character in characters})
