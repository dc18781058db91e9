"""The message of a build's commit, which says who wrote the work and who reviewed it."""

from copair.agents import roster
from copair.agents.turn import Speaker
from copair.build.model import Request
from copair.build.rounds import Rounds
from copair.text import one_line


def commit_message(request: Request, rounds: Rounds, title: str = "", *more_trailers: str) -> str:
    plan, roles, task = rounds.planning.plan, request.roles, request.task
    title = title or (plan.title if plan else task.partition("\n")[0])
    subject = one_line(title or "Fix what the review found", 72)
    body = f"The plan is in {plan.path}." if plan else "" if task == subject else task.removeprefix(f"{subject}\n\n")
    trailers = [f"Written-by: {_credit(roles.implementer)}"]
    if rounds.offered and rounds.offered.reviewed:
        independence = None if roles.independent else "not independent"
        outcome = None if rounds.outcome == "converged" else rounds.outcome
        trailers.append(f"Reviewed-by: {_credit(roles.reviewer, independence, outcome)}")
    return "\n\n".join(filter(None, (subject, body, "\n".join([*trailers, *more_trailers])))) + "\n"


def _credit(speaker: Speaker, *remarks: str | None) -> str:
    details = ", ".join(filter(None, (speaker.model, *remarks)))
    return roster.agent(speaker.agent).TITLE + (f" ({details})" if details else "")
