"""Writes the prompt with which the guard sends a session back to work."""

from copair.agents.prompt import Material, compose, instructions
from copair.base.text import count, one_line, printable
from copair.workflows.review.findings import Finding

MAX_FINDINGS_SHOWN = 6
MAX_SCRIPT_CHARACTERS = 2000
MAX_OUTPUT_CHARACTERS = 800


def prompt(job: str, blocking: list[Finding]) -> str:
    shown = blocking[:MAX_FINDINGS_SHOWN]
    about_scripts = left_out = ""
    if any(finding.has_failing_script for finding in shown):
        about_scripts = instructions(__file__, "scripts")
    if len(blocking) > len(shown):
        left_out = f"This list leaves out {count(len(blocking) - len(shown), 'blocking finding')}."
    return compose(
        instructions(__file__, "blocked"),
        about_scripts,
        Material("findings", "\n\n".join(_describe(job, finding) for finding in shown)),
        left_out,
        f"`copair jobs show {job}` has the review.",
    )


def _describe(job: str, finding: Finding) -> str:
    lines = [
        f"{finding.id}, {finding.severity}: {one_line(finding.title, 150)} ({one_line(finding.place, 150)})",
        f"Quote: {one_line(finding.quote, 200)}",
        f"Scenario: {one_line(finding.scenario, 500)}",
        f"Fix: {one_line(finding.fix, 250)}",
    ]
    if finding.seconded and finding.witness:
        lines.append(f"A second witness would fix it first: {one_line(finding.witness.reason, 250)}")
    if finding.has_failing_script:
        lines += _script_lines(finding, command=f"copair --confined jobs repro {job} {finding.id}")
    return "\n".join(lines)


def _script_lines(finding: Finding, command: str) -> list[str]:
    assert finding.repro
    assert finding.proof
    assert finding.proof.new
    standing = "Not proved: the script does not pass without your change either, so it may be broken."
    if finding.is_proved:
        standing = "Proved: the script passes without your change, and fails with it."
    script = printable(finding.repro).strip("\n")
    if len(script) > MAX_SCRIPT_CHARACTERS:
        script = f"(too long to show; `{command} --print` prints it)"
    run = finding.proof.new
    output = printable(run.output).strip("\n")
    if len(output) > MAX_OUTPUT_CHARACTERS:
        output = "…" + output[-MAX_OUTPUT_CHARACTERS:]
    return [standing, "Script:", script, f"Output with your change ({run.ending}):", output, f"Run it: {command}"]
