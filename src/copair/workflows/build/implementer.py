"""The implementer's side of a round: what it is told, and its questions on the way."""

import re
from itertools import count

from msgspec import UNSET
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.jobs.conversation import Conversation
from copair.workflows.build import plans
from copair.workflows.build.model import Request
from copair.workflows.build.planning import Planning
from copair.workflows.build.replies import FindingAnswer, Report
from copair.workspace.writer import WorkspaceWriter
from copair.workspace.writer_prompts import commands_for_prompt, law_for_prompt, tools_for_prompt, where_typed

QUESTIONS_PER_ROUND = 3
NO_MORE_QUESTIONS = "That was your last question for this round; decide the rest yourself."


class Implementer:
    def __init__(self, writer: WorkspaceWriter, request: Request, planning: Planning) -> None:
        self.writer, self.request, self.planning = writer, request, planning
        self.conversation = Conversation(
            writer.job, request.roles.implementer, writer.fence(), request.timeouts, locks=writer.locks
        )

    def work(self, step: str, news: list[str | Material], scope: list[str]) -> Report:
        """Its report, once it has no more to ask the lead."""
        opening = [instructions(__file__, "next-round")] if self.conversation.thread else self._briefing()
        prompt = compose(
            *opening, *news, Material("scope", "\n".join(scope), "You may change only paths that match these:")
        )
        answers: list[FindingAnswer] = []
        for number in count(1):
            self.conversation.fence = self.writer.fence()
            report = self.conversation.ask(f"{step}/implement-{number}", prompt, Report)
            answers += report.answers
            if not report.question or number > QUESTIONS_PER_ROUND:
                break
            tree = self.writer.job.step(f"{step}/question-{number}/snapshot", str, lambda _: self.writer.snapshot())
            advice = self.planning.consult(f"{step}/question-{number}/answer", tree, report.question)
            last = NO_MORE_QUESTIONS if number == QUESTIONS_PER_ROUND else ""
            prompt = compose(
                instructions(__file__, "next-round"), Material("answer", advice, "The lead answers:"), last
            )
        unfinished = [] if report.unfinished is UNSET else report.unfinished or _admitted(report.summary)
        return replace(report, answers=answers, question=None, unfinished=unfinished)

    def _briefing(self) -> list[str | Material]:
        request, plan = self.request, self.planning.plan
        return [
            instructions(__file__, "implement"),
            tools_for_prompt(request.permissions, in_workspace=True),
            Material("guidance", request.guidance, "The project's guidance. Follow it:"),
            law_for_prompt(request.law),
            where_typed(request.folder),
            UserWords("task", "\n\n".join([request.task, *self.planning.users_words]), "What the user asks for:"),
            Material("plan", plans.as_markdown(plan) if plan else "", "The plan to follow:"),
            Material("objections", self.planning.unsettled()),
            commands_for_prompt(self.writer.workspaces.checks),
        ]


def _admitted(summary: str) -> list[str]:
    """Return the sentences of a summary which say that work is unfinished, though the reply lists none."""
    admission = r"(?i)\b(could not|couldn't|did not|didn't|unable to|not able to) (finish|complete)\b"
    return [sentence for sentence in re.split(r"(?<=[.!])\s+|\n", summary) if re.search(admission, sentence)]
