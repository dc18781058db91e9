"""What a report says of an answer, or of delegated work."""

from copair.base.text import listed, one_line
from copair.workflows.ask.model import Result
from copair.workflows.reports import wording
from copair.workflows.reports.checks import check_rows


def facts(result: Result, job_id: str) -> list[tuple[str, str]]:
    rows = []
    if result.changed is not None:
        rows += _work_rows(result, job_id)
    rows += [("Refused", one_line(command, 200)) for command in result.refused]
    if result.opened:
        rows.append(("Opened", listed(result.opened, 12)))
    agent = wording.model_choice(result.agent, result.model, result.effort)
    if result.thread:
        agent += f", thread {result.thread}"
    rows.append(("Agent", agent))
    if result.widened:
        rows.append(("Extra permissions", " ".join(result.widened)))
    return [*rows, ("Usage", wording.usage(result.usage)), ("Job", job_id)]


def _work_rows(result: Result, job_id: str) -> list[tuple[str, str]]:
    if result.changed:
        where = "in your checkout" if result.applied else "in its own workspace"
        rows = [("Changed", f"{listed(result.changed, 20)}, {where}"), ("Diff", f"copair jobs show {job_id} --diff")]
    elif result.unlisted:
        rows = [("Changed", "nothing that git sees")]
    else:
        rows = [("Changed", "nothing: no file differs, whatever the answer says")]
    if result.unlisted:
        paths = listed(result.unlisted, 20)
        if result.set_aside:
            rows.append(("Set aside", f"{paths}: these paths cannot be applied; they are in {result.set_aside}"))
        else:
            rows.append(("Ignored", f"{paths}: these ignored or secret paths were written or deleted too"))
    return [*rows, *check_rows(result.checks, job_id)]
