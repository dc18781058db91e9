"""Puts a ledger's findings into a prompt, with what their scripts showed."""

import json

from msgspec.structs import asdict

from copair.agents.prompt import Material, instructions
from copair.config.model import Severity
from copair.workflows.build.model import TrackedFinding

EXCHANGES_IN_A_PROMPT = 3


def findings_for_prompt(findings: list[TrackedFinding], fail_on: Severity) -> str:
    """Return the findings as JSON, or an empty string if there are none."""
    if not findings:
        return ""
    rows = []
    for finding in findings:
        claim = {name: value for name, value in asdict(finding.claim).items() if value is not None}
        del claim["preexisting"]
        if script := _script(finding):
            claim["script"] = script
        recent = finding.history[-EXCHANGES_IN_A_PROMPT:]
        history = [f"{exchange.role}, {exchange.action}: {exchange.reason}" for exchange in recent]
        rows.append({"finding": finding.id, "blocking": finding.blocks(fail_on), **claim, "said_so_far": history})
    return json.dumps(rows, indent=1, ensure_ascii=False)


def findings_to_answer(findings: list[TrackedFinding], fail_on: Severity) -> list[str | Material]:
    """Return the sections that give the implementer the findings."""
    text = findings_for_prompt(findings, fail_on)
    sections: list[str | Material] = [Material("findings", text, "The reviewer's findings. Answer each one:")]
    if any(finding.has_telling_script for finding in findings):
        sections.append(instructions(__file__, "scripts"))
    return sections


def _script(finding: TrackedFinding) -> dict[str, str]:
    if finding.proof is None:
        return {}
    facts = {"outcome": finding.proof.outcome, "note": finding.proof.reason, "runs": finding.proof.outputs}
    if finding.rerun:
        facts["latest_run"] = f"{finding.rerun.ending}:\n{finding.rerun.output}"
    return {name: text for name, text in facts.items() if text}
