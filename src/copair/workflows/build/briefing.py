"""Puts a build's findings, failed checks and scope into a prompt."""

import json

from msgspec.structs import asdict

from copair.agents.prompt import Material, instructions
from copair.config.model import Severity
from copair.workflows.build.model import Round, TrackedFinding
from copair.workspace import checks
from copair.workspace.checks import CheckResult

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
        said = said_so_far(finding)
        rows.append({"finding": finding.id, "blocking": finding.blocks(fail_on), **claim, "said_so_far": said})
    return json.dumps(rows, indent=1, ensure_ascii=False)


def findings_to_answer(findings: list[TrackedFinding], fail_on: Severity) -> list[str | Material]:
    """Return the sections that give the implementer the findings."""
    text = findings_for_prompt(findings, fail_on)
    sections: list[str | Material] = [Material("findings", text, "The reviewer's findings. Answer each one:")]
    if any(finding.has_telling_script for finding in findings):
        sections.append(instructions(__file__, "scripts"))
    return sections


def said_so_far(finding: TrackedFinding) -> list[str]:
    recent = finding.history[-EXCHANGES_IN_A_PROMPT:]
    return [f"{exchange.role}, {exchange.action}: {exchange.reason}" for exchange in recent]


def scope_for_prompt(scope: list[str]) -> Material:
    return Material("scope", "\n".join(scope), "You may change only paths that match these:")


def failed_checks(results: list[CheckResult], introduction: str) -> Material:
    """Return the output of the checks that block, for the implementer's prompt."""
    return Material("checks", checks.described([result for result in results if result.blocks]), introduction)


def failed_checks_of(round_: Round) -> Material:
    return failed_checks(round_.checks, "These checks fail on your work:")


def _script(finding: TrackedFinding) -> dict[str, str]:
    if finding.proof is None:
        return {}
    facts = {"outcome": finding.proof.outcome, "note": finding.proof.reason, "runs": finding.proof.outputs}
    if finding.rerun:
        facts["latest_run"] = f"{finding.rerun.ending}:\n{finding.rerun.output}"
    return {name: text for name, text in facts.items() if text}
