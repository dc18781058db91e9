"""Runs the implementer's turns in a round, and passes its questions to the lead."""

import re
from collections.abc import Callable
from itertools import count

from msgspec import UNSET
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.jobs.conversation import Conversation
from copair.workflows.build.model import Request
from copair.workflows.build.planner import Planner
from copair.workflows.build.replies import FindingAnswer, ImplementerReply
from copair.workspace.writer import WorkspaceWriter
from copair.workspace.writer_prompts import commands_for_prompt, folder_for_prompt, law_for_prompt, tools_for_prompt

QUESTIONS_PER_ROUND = 3
NO_MORE_QUESTIONS = "That was your last question for this round; decide the rest yourself."
_SENTENCE_END = re.compile(r"(?<=[.!])\s+|\n")
_ADMISSION = re.compile(r"(?i)\b(could not|couldn't|did not|didn't|unable to|not able to) (finish|complete)\b")


class Implementer:
    def __init__(self, writer: WorkspaceWriter, request: Request, planner: Planner) -> None:
        self.writer = writer
        self.request = request
        self.planner = planner
        self.conversation = Conversation(
            writer.job, request.roles.implementer, writer.fence(), request.timeouts, locks=writer.locks
        )

    def work(
        self, step: str, news: list[str | Material], scope: list[str], take_replies: Callable[[str], Material]
    ) -> ImplementerReply:
        """Run turns until the implementer has no more questions. Return its last reply, with all of its answers.

        `take_replies` is given a step's name, and returns what the user has sent since the last turn.
        """
        scope_block = Material("scope", "\n".join(scope), "You may change only paths that match these:")
        sections = [*self._opening(), *news, scope_block]
        answers: list[FindingAnswer] = []
        for turn in count(1):
            prompt = compose(*sections, take_replies(f"{step}/replies-{turn}"))
            self.conversation.fence = self.writer.fence()
            reply = self.conversation.ask(f"{step}/implement-{turn}", prompt, ImplementerReply)
            answers += reply.answers
            if not reply.question or turn > QUESTIONS_PER_ROUND:
                break
            sections = self._ask_lead(f"{step}/question-{turn}", reply.question, is_last=turn == QUESTIONS_PER_ROUND)
        return replace(reply, answers=answers, question=None, unfinished=_unfinished_parts(reply))

    def _opening(self) -> list[str | Material]:
        """Return how a round's prompt begins. Only the first round has the whole briefing."""
        if self.conversation.thread:
            return [instructions(__file__, "next-round")]
        request = self.request
        return [
            instructions(__file__, "implement"),
            tools_for_prompt(request.permissions, in_workspace=True),
            Material("guidance", request.guidance, "The project's guidance. Follow it:"),
            law_for_prompt(request.law),
            folder_for_prompt(request.folder),
            UserWords("task", self.planner.task, "What the user asks for:"),
            Material("plan", self.planner.plan_text, "The plan to follow:"),
            self.planner.open_objections(),
            commands_for_prompt(self.writer.workspaces.checks),
        ]

    def _ask_lead(self, step: str, question: str, is_last: bool) -> list[str | Material]:
        """Put a question to the lead, and return the sections of a prompt that give the implementer the answer."""
        tree = self.writer.job.step(f"{step}/snapshot", str, lambda _: self.writer.snapshot())
        answer = self.planner.consult(f"{step}/answer", tree, question)
        sections: list[str | Material] = [
            instructions(__file__, "next-round"),
            Material("answer", answer, "The lead answers:"),
        ]
        if is_last:
            sections.append(NO_MORE_QUESTIONS)
        return sections


def _unfinished_parts(reply: ImplementerReply) -> list[str]:
    """Return what the reply lists as unfinished or, if it lists nothing, the sentences that admit as much."""
    if reply.unfinished is UNSET:
        return []
    if reply.unfinished:
        return reply.unfinished
    return [sentence for sentence in _SENTENCE_END.split(reply.summary) if _ADMISSION.search(sentence)]
