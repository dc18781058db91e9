"""What every format of a report says of a finding's script, and of its second witness."""

from typing import NamedTuple

from msgspec.structs import replace

from copair.agents import drivers
from copair.workflows.review.findings import Finding, Proof, ProofOutcome, ScriptRun, Testimony, WitnessRuling
from copair.workflows.review.model import Result

OUTCOMES: dict[ProofOutcome, str] = {
    "regression": (
        "The script passes before the change and fails after it. "
        "That shows that behaviour changed, not that the change was unwanted."
    ),
    "fails_both": (
        "Not proved: the script fails both before and after the change. "
        "That may be new behaviour, an old bug or a broken script."
    ),
    "not_reproduced": "Not proved: the script passes after the change.",
    "flaky": "Not proved: the script is flaky.",
    "not_run": "Not proved: the script could not be run.",
}
RULINGS: dict[WitnessRuling, str] = {
    "fix_first": "would fix it before merging",
    "can_wait": "says that it can wait",
    "wrong": "thinks that it is wrong",
}


class Listing(NamedTuple):
    """A script or its output, whose lines a view must keep as they are."""

    label: str
    caption: str
    text: str
    language: str
    passed: bool = False


def paragraphs(finding: Finding) -> list[tuple[str, str]]:
    """Return the labelled paragraphs that say what backs a finding, apart from its reviewer's word."""
    rows = []
    if finding.witness:
        rows.append(("Witness", testimony(finding.witness)))
    if finding.seconded and finding.is_confirmed and finding.is_open and not finding.preexisting:
        rows.append(("Blocks", f"It is of {finding.severity} severity, and blocks because {_seconder(finding)}."))
    if finding.proof:
        rows.append(("Proof", outcome(finding.proof)))
    return rows


def _seconder(finding: Finding) -> str:
    if finding.is_proved:
        return "its script proves it"
    if finding.witness:
        return "a second witness would fix it first"
    return "it did when it was posted"


def outcome(proof: Proof) -> str:
    sentence = OUTCOMES[proof.outcome]
    if proof.outcome == "fails_both" and proof.old is None:
        sentence = "Not proved: the script fails, which may be a bug or a broken script."
    if proof.reason:
        return f"{sentence} Reason: {proof.reason.rstrip('.')}."
    return sentence


def testimony(said: Testimony) -> str:
    if said.ruling is None:
        return f"No ruling. {said.reason}"
    who = drivers.agent(said.agent).title
    if said.wrote_the_change:
        who += ", which wrote the change,"
    return f"{who} {RULINGS[said.ruling]}: {said.reason}"


def listings(finding: Finding) -> list[Listing]:
    """Return a finding's script, and then its output on each side where it was run."""
    if not finding.repro:
        return []
    shown = [Listing("Script", caption="", text=finding.repro.strip("\n"), language="sh")]
    if finding.proof:
        for label, run in (("Before", finding.proof.old), ("After", finding.proof.new)):
            if run:
                shown.append(output_of(label, run))
    return shown


def output_of(label: str, run: ScriptRun) -> Listing:
    caption = "passes" if run.passed else f"fails ({run.ending})"
    return Listing(label, caption=caption, text=run.output.strip("\n"), language="text", passed=run.passed)


def is_about_security(finding: Finding, result: Result) -> bool:
    return bool(finding.cwe or finding.exploitability) or result.lens == "security"


def without_proofs(result: Result) -> Result:
    """Return a result that anyone may read: it has no script's output, and no script of a security finding."""
    findings = []
    for finding in result.findings:
        if proof := finding.proof:
            old, new = (run and replace(run, output="") for run in (proof.old, proof.new))
            finding = replace(finding, proof=replace(proof, old=old, new=new))
        if is_about_security(finding, result):
            finding = replace(finding, repro=None)
        findings.append(finding)
    return replace(result, findings=findings)


def rerun_command(finding: Finding, job_id: str | None) -> str | None:
    """Return the command that runs a script again, if that script failed and so can show a fix."""
    if job_id and finding.has_failing_script and finding.status != "withdrawn":
        return f"copair jobs repro {job_id} {finding.id}"
    return None
