"""Sends the scripts that proved nothing back to their reviewer, once, and applies the answer.

No finding is ever cleared by its script: unless its reviewer withdraws it, it counts by its severity.
"""

from msgspec.structs import replace

from copair.agents.prompt import Material, compose, instructions
from copair.jobs.conversation import Conversation
from copair.workflows.review.findings import Finding, Proof
from copair.workflows.review.proof import careless
from copair.workflows.review.proof.proofs import Prover
from copair.workflows.review.retry import RetryReply, Verify, answers_to, ask_again, new_findings

MISSED_THE_CODE = "it did not get as far as the code: a command, an import or a build failed"


def prove_and_mend(
    findings: list[Finding], *, prover: Prover, reviewer: Conversation, step: str, verify: Verify
) -> list[Finding]:
    """Return the findings with their proofs, after the reviewer has had one chance to mend its scripts."""
    findings = prover.prove_all(step, findings)
    doubtful = [finding for finding in findings if finding.proof and _problem(finding.proof)]
    if not doubtful or prover.obstacle:
        return findings
    sent_back = {f"S{number}": finding for number, finding in enumerate(doubtful, 1)}
    reply = ask_again(reviewer, f"{step}/scripts", _prompt(sent_back), RetryReply)
    sent_again: set[str | None] = set()
    if reply:
        sound = [finding for finding in findings if finding not in doubtful]
        findings = prover.prove_all(step, [*sound, *_apply(sent_back, reply, sound, verify)])
        sent_again = {resent.repro for resent in reply.findings} & {finding.repro for finding in doubtful}
    return [_discounted(finding, vouched_for=sent_again) for finding in findings]


def _problem(proof: Proof) -> str | None:
    """Return what is wrong with a script, if its reviewer should look at it again."""
    if proof.outcome == "not_reproduced":
        return "it passes after the change, so it does not show the fault"
    if proof.outcome in ("flaky", "not_run"):
        return proof.reason
    if proof.new and careless.missed_the_code(proof.new):
        return MISSED_THE_CODE
    return None


def _prompt(sent_back: dict[str, Finding]) -> str:
    problems = []
    for retry_id, finding in sent_back.items():
        assert finding.proof
        lines = [f"id: {retry_id}", f"title: {finding.title}", f"problem: {_problem(finding.proof)}"]
        problems.append("\n".join([*lines, "script:", finding.repro or "", finding.proof.outputs]))
    return compose(instructions(__file__, "scripts"), Material("problems", "\n\n".join(problems)))


def _apply(sent_back: dict[str, Finding], reply: RetryReply, sound: list[Finding], verify: Verify) -> list[Finding]:
    answers = answers_to(sent_back, reply)
    mended = [_with_script(finding, resent.script) for finding, resent in answers.resent]
    withdrawn = [_withdrawn(finding, reason) for finding, reason in answers.withdrawn]
    added = new_findings(answers.new, [*sound, *sent_back.values()], verify)
    return [*mended, *withdrawn, *answers.unanswered, *added]


def _with_script(finding: Finding, script: str | None) -> Finding:
    if script is None and finding.proof:
        note = f"its reviewer dropped a script, since {_problem(finding.proof)}"
        return replace(finding, repro=None, proof=None, note=finding.note or note)
    return replace(finding, repro=script, proof=None)


def _withdrawn(finding: Finding, reason: str) -> Finding:
    note = f"its script proved nothing, and the reviewer withdrew it: {reason}"
    return replace(finding, status="withdrawn", note=note)


def _discounted(finding: Finding, vouched_for: set[str | None]) -> Finding:
    """Say so if a script missed the code. A broken import is a regression only if its reviewer meant to show that."""
    proof = finding.proof
    if proof is None or _problem(proof) != MISSED_THE_CODE:
        return finding
    if proof.outcome == "fails_both":
        return replace(finding, proof=replace(proof, reason=MISSED_THE_CODE))
    if finding.repro in vouched_for:
        return finding
    return replace(finding, proof=replace(proof, outcome="not_run", reason=MISSED_THE_CODE))
