"""The Markdown file that tells a manual implementer all that its turn needs. A person or a model may read it."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from copair.agents.prompt import Material, UserWords, instructions
from copair.base.markdown import code_block, code_span
from copair.base.secrets import mask
from copair.base.text import printable, storable
from copair.config.model import Severity
from copair.workflows.build.briefing import said_so_far, scope_for_prompt
from copair.workflows.build.model import TrackedFinding
from copair.workflows.build.state import BuildState
from copair.workspace.writer_prompts import commands_for_prompt, folder_for_prompt

NAME = "task.md"


def text(build: BuildState, workspace: Path, news: Sequence[str | Material]) -> str:
    request, planner = build.request, build.planner
    task = [
        UserWords("task", planner.task, "What the user asks for:"),
        folder_for_prompt(request.folder),
        Material("plan", planner.plan_text, "The plan to follow:"),
        planner.open_objections(),
        scope_for_prompt(build.files.scope),
        commands_for_prompt(build.workspaces.checks),
    ]
    findings = [section for finding in build.ledger.to_answer() for section in _finding(finding, request.fail_on)]
    blocks = [
        f"# Round {len(build.rounds) + 1} of job {build.job.id}",
        f"Edit the files in {code_span(shlex.quote(str(workspace)))}. When the work is ready, run:",
        code_block(f'copair reply {build.job.id} "what you did"', "sh"),
        *_under("The task", task),
        *_under("Since the last turn", news),
        *_under("Open findings", findings),
        *_under("How a turn works", [instructions(__file__, "turn")]),
    ]
    return storable(printable(mask("\n\n".join(blocks) + "\n")))


def _finding(finding: TrackedFinding, fail_on: Severity) -> list[str | Material]:
    standing = "blocks" if finding.blocks(fail_on) else "does not block"
    report = [
        finding.title,
        finding.place,
        "",
        finding.quote,
        "",
        f"Scenario: {finding.scenario}",
        f"Fix: {finding.fix}",
    ]
    sections: list[str | Material] = [
        f"### {finding.id}: {finding.severity}, {standing}",
        Material("finding", "\n".join(report)),
        Material("history", "\n".join(said_so_far(finding)), "Said so far:"),
    ]
    if finding.proof:
        introduction = "The reviewer's script, which should exit 0 when it is run from the project's top:"
        if finding.needs_passing_script:
            introduction = "The finding is fixed only when this script passes, run from the project's top:"
        output = finding.rerun.output if finding.rerun else finding.proof.outputs
        sections += [Material("script", finding.repro or "", introduction), Material("output", output, "Its output:")]
    return sections


def _under(heading: str, sections: Sequence[str | Material]) -> list[str]:
    """Return a heading and its blocks, or nothing if all are blank. Material goes in a fence that it cannot close."""
    blocks = []
    for section in sections:
        if isinstance(section, str):
            blocks.append(section.strip())
        elif section.text.strip():
            blocks += [section.introduction, code_block(printable(section.text).rstrip("\n"), "text")]
    if not blocks:
        return []
    return [f"## {heading}", *filter(None, blocks)]
