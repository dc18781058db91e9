"""The message of a build's commit, which says who wrote the work and who reviewed it."""

import re
import textwrap
from collections.abc import Callable, Sequence

from copair.agents import drivers
from copair.agents.turn import ModelChoice
from copair.base.text import one_line
from copair.git.change import changed_paths
from copair.git.store import Store
from copair.jobs import usage_log
from copair.workflows.build.model import Request, Roles
from copair.workflows.build.rounds import Rounds

LINE_WIDTH = 72
RECENT_COMMITS = 20
_CONVENTIONAL = re.compile(r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]*\))?!?: ")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(\s|$)")  # Not a name such as README or parse_args, whose case must stay.
_TEST_PATH = re.compile(r"(^|[/._-])(tests?|spec)([/._-]|$)")
_TYPES_BY_FIRST_WORD = {
    "fix": r"(fix|correct|repair|prevent|handle|stop|avoid)\b",
    "refactor": r"(refactor|simplify|rename|move|extract|split)\b",
}


def commit_message(
    request: Request, rounds: Rounds, title: str = "", more_trailers: Sequence[str] = (), users_message: str = ""
) -> str:
    """Return the whole message: the user's, or else copair's own, and then the trailers."""
    roles = request.roles
    turns = usage_log.entries(rounds.job.folder)
    written = [turn for turn in turns if "/implement-" in turn.step]
    reviewed = [turn for turn in turns if re.match(r"round-\d+/review/", turn.step)]
    trailers = [f"Written-by: {_writer(roles, written)}"]
    if rounds.offered and rounds.offered.reviewed:
        remarks: list[str] = []
        if not roles.independent:
            remarks.append("not independent")
        if rounds.outcome and rounds.outcome != "converged":
            remarks.append(rounds.outcome)
        trailers.append(f"Reviewed-by: {credit(roles.reviewer, reviewed, remarks)}")
    text = users_message.strip() or _own_message(request, rounds, title)
    return "\n".join([text, "", *trailers, *more_trailers, ""])


def in_style_of(recent: list[str], title: str, paths: list[str]) -> str:
    """Return a title as a subject line in the style that most of the `recent` subjects have."""
    recent = [subject for subject in recent if not subject.startswith(("Merge ", "Revert "))]

    def is_usual(has_style: Callable[[str], object]) -> bool:
        return len(list(filter(has_style, recent))) > len(recent) / 2

    prefix = ""
    if own_prefix := _CONVENTIONAL.match(title):
        prefix = own_prefix[0]
        title = title.removeprefix(prefix)
    elif is_usual(_CONVENTIONAL.match):
        prefix = f"{_commit_type(title, paths)}: "

    if _PLAIN_WORD.match(title):
        if is_usual(lambda subject: _first_letter(subject).islower()):
            title = title[0].lower() + title[1:]
        elif is_usual(lambda subject: _first_letter(subject).isupper()):
            title = title[0].upper() + title[1:]

    if not is_usual(lambda subject: subject.endswith(".")):
        title = title.removesuffix(".")
    elif title[-1:].isalnum():
        title += "."
    return one_line(prefix + title, LINE_WIDTH)


def _own_message(request: Request, rounds: Rounds, title: str) -> str:
    plan = rounds.planner.plan
    if not title:
        title = plan.title if plan else request.task.partition("\n")[0]
    title = one_line(title or "Fix what the review found")
    paths = changed_paths(rounds.store, request.start.tree, rounds.tree)
    head, _ = rounds.workspaces.context.head
    subject = in_style_of(_recent_subjects(rounds.store, head), title, paths)
    if plan and request.save_plan:
        body = f"The plan is in {plan.path}."
    elif subject.endswith("…"):  # The title was cut short, so the body repeats it.
        body = request.task
    else:
        body = request.task.removeprefix(title)
    lines = [
        textwrap.fill(line, LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in body.strip().split("\n")
    ]
    return "\n".join([subject, "", *lines]).strip()


def _recent_subjects(store: Store, head: str | None) -> list[str]:
    if not head:
        return []
    return store.line("log", f"-{RECENT_COMMITS}", "--no-show-signature", "--format=%s", head, "--").splitlines()


def _first_letter(subject: str) -> str:
    return _CONVENTIONAL.sub("", subject)[:1]


def _commit_type(title: str, paths: list[str]) -> str:
    """Guess the type of a Conventional Commit from the changed paths, or else from the title's first word."""
    if paths and all(path.endswith((".md", ".rst")) or path.startswith("docs/") for path in paths):
        return "docs"
    if paths and all(_TEST_PATH.search(path) for path in paths):
        return "test"
    for commit_type, first_words in _TYPES_BY_FIRST_WORD.items():
        if re.match(first_words, title, re.IGNORECASE):
            return commit_type
    return "feat"


def _writer(roles: Roles, turns: Sequence[usage_log.TurnUsage]) -> str:
    if roles.implementer:
        return credit(roles.implementer, turns)
    if roles.writing_host:
        return f"{drivers.agent(roles.writing_host).title} (the user's own session)"
    return "the user"


def credit(model_choice: ModelChoice, turns: Sequence[usage_log.TurnUsage], remarks: Sequence[str] = ()) -> str:
    """Name an agent and the models that answered in its turns, or else the model that was asked for."""
    answered = [turn.model for turn in turns if turn.agent == model_choice.agent and turn.model]
    models = dict.fromkeys(answered or [model_choice.model or ""])
    name = drivers.agent(model_choice.agent).title
    details = [detail for detail in (*models, *remarks) if detail]
    if not details:
        return name
    return f"{name} ({', '.join(details)})"
