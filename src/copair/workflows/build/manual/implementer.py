"""The turn of a manual implementer, which is a gate: the job waits until `copair reply` hands the turn back."""

import shlex
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords
from copair.base import records
from copair.base.text import listed
from copair.jobs.folder import GateAnswer
from copair.workflows.build.briefing import failed_checks_of
from copair.workflows.build.manual import task_file
from copair.workflows.build.manual.answers import answers_in
from copair.workflows.build.replies import ImplementerReply
from copair.workflows.build.results import outcome_of
from copair.workflows.build.state import BuildState
from copair.workflows.build.suite import wording

PATHS_SHOWN = 20
NOTHING_CHANGED = "No file in the workspace has changed. To go on without edits, reply again."


class ManualImplementer:
    def __init__(self, build: BuildState) -> None:
        self._build = build
        self._users_replies: list[UserWords] = []
        """Every file repeats them, since whoever takes a turn may not have seen the one before."""

    def take_turn(self, step: str) -> ImplementerReply:
        build = self._build
        self._users_replies += [section for section in build.news if isinstance(section, UserWords)]
        build.ledger.show_to_author()
        reply = self._wait_for_work(step)
        build.files.record_implementers_edits(step, by_hand=True)
        build.news = [build.files.ignored_for_implementer(apart_from=[".git"])]
        return reply

    def _wait_for_work(self, step: str) -> ImplementerReply:
        """Wait until the turn is handed back with work that is in scope. No round is spent on asking again."""
        build, files = self._build, self._build.files
        said: list[str] = []
        outside: list[str] = []
        problem = ""
        may_be_idle = build.converged is not None and build.converged.tree == build.tree  # Nothing blocks.
        for attempt in (f"{step}/turn-{number}" for number in count(1)):
            answer = build.early_turn or self._ask(f"{attempt}/gate", problem, takes_approval=bool(outside))
            build.early_turn = None
            if answer.action == "approve":
                files.scope += outside
            if answer.text:
                said.append(answer.text)

            tree = files.tree_on_disk(f"{attempt}/written")
            outside = files.changed_outside_scope(tree)
            is_edited = tree != build.tree
            summary = "\n\n".join(said)
            answers = answers_in(summary, build.ledger, is_edited=is_edited)
            if outside:
                problem = f"Outside the scope: {listed(outside, PATHS_SHOWN)}. Undo that, or approve to widen it."
            elif is_edited or may_be_idle or any(answer.action != "fixed" for answer in answers):
                return ImplementerReply(summary, answers, question=None, wider_scope=[], unfinished=[])
            else:  # The edits may have been made in the checkout, or not saved.
                problem, may_be_idle = NOTHING_CHANGED, True
        raise AssertionError

    def _ask(self, step: str, problem: str, takes_approval: bool) -> GateAnswer:
        build = self._build
        workspace = build.files.writer.workspace.root  # This makes it again if it was deleted.
        file = build.job.folder.path / task_file.NAME
        if not build.job.folder.answer_file(step).exists():
            news = [*self._users_replies, *self._news(), Material("problem", problem, "When you last replied:")]
            records.write_bytes(file, task_file.text(build, workspace, news).encode())
        result = replace(build.result(next_step=step), task_file=file)
        return build.job.gate(
            step,
            f"{problem} {_question(file, workspace)}".lstrip(),
            tree=build.tree,
            so_far=outcome_of(result)._replace(summary="your turn"),
            takes_edits=True,
            takes_approval=takes_approval,
        )

    def _news(self) -> list[str | Material]:
        """Return the build's news, with whatever still fails even if an earlier file has said so."""
        build = self._build
        news: list[str | Material] = [section for section in build.news if not isinstance(section, UserWords)]
        if latest := build.offered:
            news.append(failed_checks_of(latest))
            if latest.old_tests and latest.old_tests.blocks:
                news.append(wording.for_implementer(latest.old_tests))
        return list(dict.fromkeys(news))


def _question(file: Path, workspace: Path) -> str:
    return (
        "It is your turn to write. Reply when the work is ready.\n"
        f"Task: {shlex.quote(str(file))}\n"
        f"Workspace: {shlex.quote(str(workspace))}"
    )
