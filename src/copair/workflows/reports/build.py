"""What a report says of a plan or a build."""

import shlex

from copair.agents import drivers
from copair.base.text import count, listed, one_line
from copair.jobs.folder import Record
from copair.workflows.build.model import ImplementerName, Result, Round, TrackedFinding
from copair.workflows.build.stop_reasons import MEANINGS
from copair.workflows.reports import wording
from copair.workflows.reports.checks import NONE_WAS_RUN, check_rows, suite_rows, tolerated_caveat
from copair.workflows.reports.wording import Headline

PATHS_SHOWN = 20

_SPEAKERS = {"author": "Author", "reviewer": "Reviewer", "copair": "copair"}


def headline(result: Result, record: Record) -> Headline:
    caveat = _caveat_about_checks(result) + _caveat_about_old_tests(result)
    if result.applied and record.parent:
        return Headline("INTEGRATED", "green", f"It is on the branch of the run {record.parent}.{caveat}")
    if result.applied and result.stage == "build" and not result.changed:
        return Headline("DONE", "blue", "Nothing was changed.")
    if result.applied:
        return Headline("APPROVED", "green", _where_it_is(result) + caveat)
    if result.task_file and record.state == "waiting":
        return Headline("YOUR TURN", "yellow", f"Round {len(result.rounds) + 1}. {_what_to_write(result)}")
    if not result.outcome or record.state == "cancelled":
        return Headline(record.state.upper(), "blue", f"Stage: {result.stage}.")

    colour = "yellow"
    if result.outcome in ("converged", "advice"):
        colour = "green"
    subject = f"After {count(len(result.rounds), 'round')}"
    if result.stage == "plan":
        subject = "The plan"
    return Headline(
        result.outcome.upper().replace("_", " "),
        colour,
        f"{subject}: {MEANINGS[result.outcome]}.{caveat}{_left_open(result)}",
    )


def _what_to_write(result: Result) -> str:
    if any(check.blocks for check in result.checks):
        return "The checks fail."
    if result.old_tests and result.old_tests.blocks:
        return "The old tests fail."
    open_findings = [finding for finding in result.findings if finding.is_open]
    if blocking := [finding.id for finding in open_findings if finding.blocks(result.fail_on)]:
        return f"Fix or dispute {listed(blocking)}."
    if open_findings:
        return "No finding blocks. Fix those that are worth it."
    return "The workspace is ready for your edits."


def _left_open(result: Result) -> str:
    """Return what the headline of converged work must add if findings that do not block are still open."""
    left = [finding.id for finding in result.findings if finding.fate == "open"]
    if result.outcome != "converged" or not left:
        return ""
    return f" Still open, and not blocking: {listed(left)}."


def _caveat_about_checks(result: Result) -> str:
    """Return what a headline must add if no check was run, or one fails and is tolerated."""
    if result.stage != "build":
        return ""
    if not result.check_commands or (result.rounds and not result.checks):
        return NONE_WAS_RUN
    return tolerated_caveat([check.command for check in result.checks if check.tolerated])


def _caveat_about_old_tests(result: Result) -> str:
    if result.old_tests and result.old_tests.ruling == "called_for":
        return " The old tests fail, which the reviewer says that the task called for."
    return ""


def _where_it_is(result: Result) -> str:
    if result.stage == "plan" and result.plan:
        return f"It is saved, and `copair build --plan {shlex.quote(result.plan.path)}` builds it."
    if result.commit:
        return f"It is committed as {result.commit[:10]}."
    return "It is in your checkout, uncommitted."


def findings_to_show(result: Result) -> list[TrackedFinding]:
    if result.stage == "plan":
        return result.plan_findings
    open_against_plan = [finding for finding in result.plan_findings if finding.fate == "open"]
    return sorted([*open_against_plan, *result.findings], key=lambda finding: not finding.is_proved)


def fate(finding: TrackedFinding) -> tuple[str, str]:
    """Return the label of a closed finding, with its style."""
    if finding.is_proved_fixed:
        return "PROVED FIXED", "bold green"
    if finding.is_proved:
        return f"PROVED, {finding.fate.upper()}", "bold"
    return finding.fate.upper(), "bold"


def tags(finding: TrackedFinding, result: Result) -> list[str]:
    return [wording.standing(finding), _whether_it_blocks(finding, result)]


def history(finding: TrackedFinding) -> list[tuple[str, str]]:
    rows = [
        (_SPEAKERS[exchange.role], f"{exchange.action} in round {exchange.round}: {exchange.reason}")
        for exchange in finding.history
    ]
    if finding.dismissal:
        rows.append(("Reason", finding.dismissal.reason))
    return rows


def _whether_it_blocks(finding: TrackedFinding, result: Result) -> str:
    if result.stage == "build" and finding in result.plan_findings:
        return "left open against the plan"
    if finding.blocks(result.fail_on):
        return "blocks"
    return "does not block"


def facts(result: Result, record: Record) -> list[tuple[str, str]]:
    """Return the labelled rows at the foot of the page, without those that would be empty."""
    rows = [
        ("Task", _task(result)),
        ("Roles", _roles(result)),
        ("State", f"{record.state}; {_who_acts_next(record)}"),
    ]
    if result.plan and result.plan_saved and result.stage == "build":
        rows.append(("Plan", result.plan.path))
    rows.append(("Scope", listed(result.scope, PATHS_SHOWN)))
    rows += [(f"Round {round_.number}", _round(round_, result)) for round_ in result.rounds]
    rows.append(("Changed", listed(result.changed, PATHS_SHOWN)))
    if result.coverage:
        rows += wording.skipped(result.coverage)
    if record.kind == "build":
        rows += _checks(result, record.id)
        rows += suite_rows(result.old_tests, result.new_tests)
    rows += [
        ("Extra permissions", " ".join(result.widened)),
        ("Usage", wording.usage(result.usage) if result.usage.turns else "none reported"),
        ("Job", record.id),
    ]
    return [(label, text) for label, text in rows if text]


def _task(result: Result) -> str:
    if task := one_line(result.task, 600):
        return task
    if result.plan:
        return result.plan.title
    return "fix what the review finds"


def _roles(result: Result) -> str:
    roles = ", ".join(f"{role} {_title(name)}" for role, name in result.roles.items())
    if not result.independent:
        roles += " (not independent: it reviewed its own work)"
    return roles


def _title(name: ImplementerName) -> str:
    if name == "manual":
        return name
    return drivers.agent(name).title


def _checks(result: Result, job_id: str) -> list[tuple[str, str]]:
    if result.check_commands and not result.checks:
        return [("Check", f"not run on this state: {command}") for command in result.check_commands]
    return check_rows(result.checks, job_id)


def _round(round_: Round, result: Result) -> str:
    facts = []
    if round_.edited_at_gate:
        facts.append("edited at the gate")
    if round_.out_of_scope:
        facts.append(f"outside the scope: {listed(round_.out_of_scope)}")
    if failed := [check.command for check in round_.checks if not check.passed]:
        facts.append(f"failed {listed(failed)}")
    if round_.old_tests and not round_.old_tests.passed:
        facts.append("failed the old tests")
    if round_.unfinished:
        facts.append(f"not done: {one_line(listed(round_.unfinished), 300)}")
    facts.append("reviewed" if round_.reviewed else "not reviewed")
    if result.outcome and round_.number == result.offered_round:
        facts.append("offered for approval")
    text = f"{'; '.join(facts)}."
    if round_.summary:
        text += f' The implementer says: "{one_line(round_.summary, 200)}"'
    return text


def _who_acts_next(record: Record) -> str:
    if record.state == "running":
        return "the agents act next"
    if record.gate:
        return "it is your turn"
    if record.state == "done":
        return "nothing is left to do"
    return f"`copair jobs resume {record.parent or record.id}` continues it"
