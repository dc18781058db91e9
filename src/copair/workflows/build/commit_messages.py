"""The message of a build's commit, which says who wrote the work and who reviewed it."""

import re
import textwrap
from collections.abc import Callable, Sequence

from copair.agents import drivers
from copair.agents.turn import ModelChoice
from copair.base.text import one_line
from copair.git.change import changed_paths
from copair.workflows.build.model import Request
from copair.workflows.build.rounds import Rounds

LINE_WIDTH = 72
RECENT_COMMITS = 20
_CONVENTIONAL = re.compile(r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]*\))?!?: ")
_TYPES_BY_FIRST_WORD = {
    "fix": r"(fix|correct|repair|prevent|handle|stop|avoid)\b",
    "refactor": r"(refactor|simplify|rename|move|extract|split)\b",
}


def commit_message(
    request: Request, rounds: Rounds, title: str = "", more_trailers: Sequence[str] = (), given: str = ""
) -> str:
    """Return the whole message: the one that the user has `given`, or else copair's own, and then the trailers."""
    roles = request.roles
    trailers = [f"Written-by: {_credit(roles.implementer)}"]
    if rounds.offered and rounds.offered.reviewed:
        independence = None if roles.independent else "not independent"
        outcome = None if rounds.outcome == "converged" else rounds.outcome
        trailers.append(f"Reviewed-by: {_credit(roles.reviewer, independence, outcome)}")
    text = given.strip() or _own_message(request, rounds, title)
    return "\n".join([text, "", *trailers, *more_trailers, ""])


def in_style_of(recent: list[str], title: str, paths: list[str]) -> str:
    """Return a title as a subject line in the style that most of the `recent` subjects have."""
    recent = [subject for subject in recent if not subject.startswith(("Merge ", "Revert "))]
    prefix = typed[0] if (typed := _CONVENTIONAL.match(title)) else ""
    title = title.removeprefix(prefix)

    def is_usual(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(subject)) for subject in recent) > len(recent)

    if not prefix and is_usual(_CONVENTIONAL.match):
        prefix = f"{_commit_type(title, paths)}: "
    is_a_plain_word = re.match(r"[A-Za-z][a-z]*(\s|$)", title)  # and not a name, such as README or parse_args
    if is_a_plain_word and is_usual(lambda subject: _CONVENTIONAL.sub("", subject)[:1].islower()):
        title = title[0].lower() + title[1:]
    elif is_a_plain_word and is_usual(lambda subject: _CONVENTIONAL.sub("", subject)[:1].isupper()):
        title = title[0].upper() + title[1:]
    if not is_usual(lambda subject: subject.endswith(".")):
        title = title.removesuffix(".")
    elif title[-1:].isalnum():
        title += "."
    return one_line(prefix + title, LINE_WIDTH)


def _own_message(request: Request, rounds: Rounds, title: str) -> str:
    plan, task, start = rounds.planning.plan, request.task, request.start
    title = one_line(title or (plan.title if plan else task.partition("\n")[0]) or "Fix what the review found")
    log = (
        rounds.store.line("log", f"-{RECENT_COMMITS}", "--no-show-signature", "--format=%s", start.head, "--")
        if start.head
        else ""
    )
    subject = in_style_of(log.splitlines(), title, changed_paths(rounds.store, start.tree, rounds.tree))
    if plan and request.save_plan:
        body = f"The plan is in {plan.path}."
    else:
        body = task if subject.endswith("…") else task.removeprefix(title)
    lines = [
        textwrap.fill(line, LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in body.strip().split("\n")
    ]
    return "\n".join([subject, "", *lines]).strip()


def _commit_type(title: str, paths: list[str]) -> str:
    if paths and all(path.endswith((".md", ".rst")) or path.startswith("docs/") for path in paths):
        return "docs"
    if paths and all(re.search(r"(^|[/._-])(tests?|spec)([/._-]|$)", path) for path in paths):
        return "test"
    return next((kind for kind, words in _TYPES_BY_FIRST_WORD.items() if re.match(words, title, re.I)), "feat")


def _credit(model_choice: ModelChoice, *remarks: str | None) -> str:
    details = ", ".join(filter(None, (model_choice.model, *remarks)))
    return drivers.agent(model_choice.agent).title + (f" ({details})" if details else "")
