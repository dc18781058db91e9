"""A review for machines that annotate code: SARIF 2.1.0, and GitHub Actions' workflow commands."""

import json
import re
import textwrap
from collections import Counter
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from copair import __version__
from copair.base import records
from copair.base.text import listed, printable
from copair.config.model import SEVERITIES, Severity
from copair.workflows.reports import proof_wording, wording
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result

# GitHub code scanning turns these scores back into the same four names.
SECURITY_SCORES: dict[Severity, str] = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}
MAX_WEAKNESSES = 5
GAP_RULE = "copair/inconclusive"
_ABOUT_A_FINDING = "A model reported this while it reviewed the change. The message says how far copair has checked it."
_ABOUT_A_GAP = "Part of the change was not read, or a serious finding quotes code that is not there. Review it again."


class Place(NamedTuple):
    path: str
    start: int = 1
    end: int = 1


class Gap(NamedTuple):
    """What stands for an inconclusive verdict in a list of findings, which would otherwise read as clean."""

    text: str
    place: Place
    fingerprint: str


def sarif(result: Result, job_id: str) -> str:
    findings = with_fingerprints(result)
    general_rules = [_general_rule(severity) for severity in SEVERITIES]
    rules = {rule["id"]: rule for rule in [*general_rules, *(_rule(finding) for finding, _ in findings)]}
    results = [_sarif_result(finding, result, job_id, fingerprint=fingerprint) for finding, fingerprint in findings]
    if gap := gap_in(result):
        rules[GAP_RULE] = _described_rule(GAP_RULE, "The review was inconclusive", _ABOUT_A_GAP)
        results.append(_sarif_gap(gap))
    notes = [
        *wording.notices(result),
        *(f"{entry.file} was skipped: {entry.reason}" for entry in result.coverage.skipped),
    ]
    invocation = {
        "executionSuccessful": True,  # GitHub rejects the upload otherwise, with all its findings
        "toolExecutionNotifications": [
            {"level": "warning", "message": _message(note)} for note in dict.fromkeys(notes)
        ],
    }
    run = {
        "tool": {"driver": {"name": "copair", "version": __version__, "rules": list(rules.values())}},
        "invocations": [invocation],
        "results": results,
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


def with_fingerprints(result: Result) -> list[tuple[Finding, str]]:
    """Return the findings, each with a fingerprint of its own that survives moved lines and new wording."""
    findings = _to_annotate(result)
    seen: Counter[str] = Counter()
    fingerprints = {}
    for index, finding in sorted(enumerate(findings), key=lambda pair: (pair[1].line_start, pair[1].title)):
        code = _fingerprint_of_code(finding)
        seen[code] += 1
        fingerprints[index] = f"{code}:{seen[code]}"
    return [(finding, fingerprints[index]) for index, finding in enumerate(findings)]


def place_of(finding: Finding, result: Result) -> Place:
    """Return a finding's lines or, if the new code has none for it, the top of its file."""
    if finding.is_confirmed and finding.side == "new":
        return Place(finding.file, finding.line_start, finding.line_end)
    if finding.is_confirmed or finding.file in result.coverage.reviewed:
        return Place(finding.file)
    return Place(".")  # a path that a model made up must not lead out of the project


def gap_in(result: Result) -> Gap | None:
    if result.verdict != "inconclusive":
        return None
    unread = result.coverage.unread
    text = f"The review was inconclusive, which is not a pass: {wording.reason(result)}"
    if unread:
        text += f" Not read: {listed([f'{entry.file} ({entry.reason})' for entry in unread])}."
    paths = [*(entry.file for entry in unread), *result.coverage.reviewed, "."]
    # With the tree in its fingerprint, it is not taken for one that the target branch has already.
    return Gap(text, Place(paths[0]), f"{records.digest([GAP_RULE, result.tree])[:32]}:1")


def _fingerprint_of_code(finding: Finding) -> str:
    return records.digest([finding.file, finding.quote.split()])[:32]


def _to_annotate(result: Result) -> list[Finding]:
    return [finding for finding in wording.in_reading_order(result.findings) if finding.status != "withdrawn"]


def _general_rule(severity: Severity) -> dict[str, Any]:
    return _described_rule(f"copair/{severity}", f"A fault of {severity} severity", _ABOUT_A_FINDING)


def _described_rule(rule_id: str, summary: str, details: str) -> dict[str, Any]:
    """Return a rule with the three texts that GitHub requires."""
    return {
        "id": rule_id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}. {details}"},
        "help": {"text": details},
    }


def _rule(finding: Finding) -> dict[str, Any]:
    """Return a finding's rule. GitHub reads a weakness and its severity from the rule, so each pair needs its own."""
    if not finding.cwe and not finding.exploitability:
        return _general_rule(finding.severity)
    numbers = _cwe_numbers(finding.cwe or "")
    weakness = "+".join(f"CWE-{number}" for number in numbers) or "security"
    summary = f"A vulnerability of {finding.severity} severity ({weakness})"
    return {
        **_described_rule(f"copair/{finding.severity}/{weakness.lower()}", summary, _ABOUT_A_FINDING),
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
    if finding.dismissal or finding.preexisting or finding.severity == "low":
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


def _sarif_result(finding: Finding, result: Result, job_id: str, *, fingerprint: str) -> dict[str, Any]:
    entry = {
        "ruleId": _rule(finding)["id"],
        "level": _level(finding, result),
        "message": _message(_text(finding, result, job_id)),
        "locations": _locations(place_of(finding, result)),
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "copair/v1": _fingerprint_of_code(finding)},
        "properties": _properties(finding),
    }
    if dismissal := finding.dismissal:
        entry["suppressions"] = [{"kind": "external", "status": "accepted", "justification": dismissal.reason}]
    return entry


def _sarif_gap(gap: Gap) -> dict[str, Any]:
    return {
        "ruleId": GAP_RULE,
        "level": "warning",
        "message": _message(gap.text),
        "locations": _locations(gap.place),
        "partialFingerprints": {"primaryLocationLineHash": gap.fingerprint},
    }


def _locations(place: Place) -> list[dict[str, Any]]:
    """Return a result's location. GitHub requires one, with a region."""
    file = {"uri": quote(place.path), "uriBaseId": "%SRCROOT%"}
    region = {"startLine": place.start, "endLine": place.end}
    return [{"physicalLocation": {"artifactLocation": file, "region": region}}]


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
