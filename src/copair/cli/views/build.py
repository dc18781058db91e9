"""A plan or a build. The same page is the handoff note, from which a person or either agent can pick the job up."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text

from copair.agents import drivers
from copair.base import records
from copair.base.text import count, listed, one_line, printable
from copair.cli.views import terminal, wording
from copair.cli.views.ask import check_rows
from copair.jobs.folder import Record
from copair.workflows.build import plans
from copair.workflows.build.model import Result, Round, Tracked
from copair.workflows.build.stop_reasons import MEANINGS

DIFF_LINES = 120


def print_build(file: Path, record: Record) -> None:
    result = records.read(file, Result)
    terminal.show(*_blocks(result, record))
    terminal.show_worktree(None if record.state in ("done", "cancelled") else result.worktree)


def _blocks(result: Result, record: Record) -> Iterator[RenderableType]:
    yield _headline(result, record)
    if result.advice:
        yield Text(f"\n{printable(result.advice)}")
    elif result.stage == "plan" and result.plan:
        yield Text(f"\n{printable(plans.as_markdown(result.plan).rstrip())}")
    elif result.diff and record.state == "waiting":
        yield from _diff(result.diff, record.id)
    for finding in (
        result.plan_findings if result.stage == "plan" else [*_unsettled(result.plan_findings), *result.findings]
    ):
        yield from _finding(finding, result)
    yield Padding(terminal.labelled(_facts(result, record)), (1, 0, 0, 0))
    yield from terminal.notice_blocks(result.notices)


def _headline(result: Result, record: Record) -> Text:
    if result.applied and record.parent:
        where = f"It is on the branch of the run {record.parent}."
        return Text.assemble(("INTEGRATED", "bold green"), "  ", where + _about_checks(result))
    if result.applied and result.stage == "build" and not result.changed:
        return Text.assemble(("DONE", "bold blue"), "  ", "Nothing was changed.")
    if result.applied:
        return Text.assemble(("APPROVED", "bold green"), "  ", _where_it_is(result) + _about_checks(result))
    if not result.outcome or record.state == "cancelled":
        return Text.assemble(
            (record.state.upper(), "bold blue"), "  ", f"The job has come as far as its {result.stage}."
        )
    style = "bold green" if result.outcome in ("converged", "advice") else "bold yellow"
    subject = "The plan" if result.stage == "plan" else f"After {count(len(result.rounds), 'round')}"
    return Text.assemble(
        (result.outcome.upper().replace("_", " "), style),
        "  ",
        f"{subject}: {MEANINGS[result.outcome]}.{_about_checks(result)}",
    )


def _about_checks(result: Result) -> str:
    """Return what a headline must add if the checks do not vouch for the work."""
    if result.stage != "build":
        return ""
    if not result.check_commands or (result.rounds and not result.checks):
        return " No check was run."
    tolerated = [f"`{one_line(check.command, 60)}`" for check in result.checks if check.tolerated]
    return f" {listed(tolerated)} still fails, which is tolerated." if tolerated else ""


def _where_it_is(result: Result) -> str:
    if result.stage == "plan" and result.plan:
        return f"It is saved, and `copair build --plan {shlex.quote(result.plan.path)}` builds it."
    return f"It is committed as {result.commit[:10]}." if result.commit else "It is in your checkout, uncommitted."


def _diff(diff: str, job_id: str) -> Iterator[RenderableType]:
    lines = printable(diff).splitlines()
    yield Padding(Syntax("\n".join(lines[:DIFF_LINES]), "diff", theme="ansi_dark", word_wrap=True), (1, 0, 0, 0))
    if len(lines) > DIFF_LINES:
        yield Text(f"… `copair jobs show {job_id} --diff` has all of it.", "dim")


def _unsettled(findings: list[Tracked]) -> list[Tracked]:
    return [finding for finding in findings if finding.fate == "open"]


def _finding(finding: Tracked, result: Result) -> Iterator[RenderableType]:
    if finding.fate == "open":
        yield from terminal.finding_blocks(finding, [finding.status, _standing(finding, result)])
    else:
        yield Text.assemble(
            "\n",
            (f"{finding.id}  ", "dim"),
            (finding.fate.upper(), "bold"),
            "  ",
            one_line(f"{finding.title} ({finding.place})"),
        )
    if finding.history:
        rows = [
            (said.role.capitalize(), f"{said.action} in round {said.round}: {said.reason}") for said in finding.history
        ]
        yield Padding(terminal.labelled(rows), (0, 0, 0, 4))


def _standing(finding: Tracked, result: Result) -> str:
    if result.stage == "build" and finding in result.plan_findings:
        return "left open against the plan"
    return "blocks" if finding.blocks(result.fail_on) else "does not block"


def _facts(result: Result, record: Record) -> list[tuple[str, str]]:
    roles = ", ".join(f"{role} {drivers.agent(name).title}" for role, name in result.roles.items())
    rows = [
        ("Task", one_line(result.task, 600) or (result.plan.title if result.plan else "fix what the review finds")),
        ("Roles", roles + ("" if result.independent else " (not independent: it reviewed its own work)")),
        ("State", f"{record.state}; {_who_acts_next(record)}"),
        ("Plan", result.plan.path if result.plan and result.plan_saved and result.stage == "build" else ""),
        ("Scope", listed(result.scope, 20)),
        *((f"Round {one.number}", _round(one, result)) for one in result.rounds),
        ("Changed", listed(result.changed, 20)),
        *(wording.skipped(result.coverage) if result.coverage else []),
        *(_checks(result, record.id) if record.kind == "build" else []),
        ("Widened", " ".join(result.widened)),
        ("Usage", wording.usage(result.usage) if result.usage.turns else "none reported"),
        ("Job", record.id),
    ]
    return [(label, text) for label, text in rows if text]


def _checks(result: Result, job_id: str) -> list[tuple[str, str]]:
    if result.check_commands and not result.checks:
        return [("Check", f"not run on this state: {command}") for command in result.check_commands]
    return check_rows(result.checks, job_id)


def _round(one: Round, result: Result) -> str:
    failed = [check.command for check in one.checks if not check.passed]
    facts = [
        "edited at the gate" if one.edited_at_gate else "",
        f"outside the scope: {listed(one.out_of_scope)}" if one.out_of_scope else "",
        f"failed {listed(failed)}" if failed else "",
        f"not done: {one_line(listed(one.unfinished), 300)}" if one.unfinished else "",
        "reviewed" if one.reviewed else "not reviewed",
        "offered" if result.outcome and one.number == result.offered_round else "",
    ]
    said = f' The implementer says: "{one_line(one.summary, 200)}"' if one.summary else ""
    return f"{'; '.join(filter(None, facts))}.{said}"


def _who_acts_next(record: Record) -> str:
    if record.state == "running":
        return "the agents act next"
    if record.gate:
        return "the user acts next"
    return "nothing is left to do" if record.state == "done" else f"`copair jobs resume {record.id}` would go on"
