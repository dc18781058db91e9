"""Runs an agent's turns as the implementer, and passes its questions to the lead and to the user."""

import re
from itertools import count

from msgspec import UNSET
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.turn import ModelChoice
from copair.base.text import listed
from copair.jobs.conversation import Conversation
from copair.jobs.inbox import Inbox
from copair.workflows.build.briefing import findings_to_answer, scope_for_prompt
from copair.workflows.build.replies import FindingAnswer, ImplementerReply
from copair.workflows.build.state import BuildState
from copair.workspace.writer_prompts import commands_for_prompt, folder_for_prompt, law_for_prompt, tools_for_prompt

QUESTIONS_PER_ROUND = 3
NO_MORE_QUESTIONS = "That was your last question for this round; decide the rest yourself."
_SENTENCE_END = re.compile(r"(?<=[.!])\s+|\n")
_ADMISSION = re.compile(r"(?i)\b(could not|couldn't|did not|didn't|unable to|not able to) (finish|complete)\b")


class AgentImplementer:
    def __init__(self, build: BuildState, model_choice: ModelChoice, inbox: Inbox) -> None:
        self.build = build
        self.writer = build.files.writer
        self.planner = build.planner
        self.inbox = inbox
        self.conversation = Conversation(
            build.job, model_choice, self.writer.fence(), build.request.timeouts, locks=self.writer.locks
        )

    def take_turn(self, step: str) -> ImplementerReply:
        """Have the agent work. If it asks for a wider scope, ask the user, and have it go on."""
        build = self.build
        news = [*build.news, *findings_to_answer(build.ledger.show_to_author(), build.request.fail_on)]
        with self.writer.writing(build.request.start.tree):
            reply = self._work(step, news)
        build.files.record_implementers_edits(step)
        build.news = [build.files.ignored_for_implementer()]
        if not reply.wider_scope:
            return reply
        self._ask_for_wider_scope(f"{step}/scope-gate", reply)
        later = self.take_turn(f"{step}/on")
        return replace(later, answers=reply.answers + later.answers)

    def _work(self, step: str, news: list[str | Material]) -> ImplementerReply:
        """Run turns until the agent has no more questions. Return its last reply, with all of its answers."""
        sections = [*self._opening(), *news, scope_for_prompt(self.build.files.scope)]
        answers: list[FindingAnswer] = []
        for turn in count(1):
            prompt = compose(*sections, self.build.note_reply(self.inbox.take(f"{step}/replies-{turn}")))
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
        request = self.build.request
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
        tree = self.build.files.tree_on_disk(f"{step}/snapshot")
        answer = self.planner.consult(f"{step}/answer", tree, question)
        sections: list[str | Material] = [
            instructions(__file__, "next-round"),
            Material("answer", answer, "The lead answers:"),
        ]
        if is_last:
            sections.append(NO_MORE_QUESTIONS)
        return sections

    def _ask_for_wider_scope(self, step: str, reply: ImplementerReply) -> None:
        build = self.build
        paths = listed(reply.wider_scope, len(reply.wider_scope))
        question = f"The implementer asks to change {paths} too. It says: {reply.summary}\nWiden the scope?"
        answer = build.ask_user(step, question)
        if answer.action == "approve":
            build.files.scope += reply.wider_scope
            build.news.append("The user has widened the scope as you asked. Go on.")
        else:
            build.news.append("The user did not widen the scope.")
            build.tell(answer.text)


def _unfinished_parts(reply: ImplementerReply) -> list[str]:
    """Return what the reply lists as unfinished or, if it lists nothing, the sentences that admit as much."""
    if reply.unfinished is UNSET:
        return []
    if reply.unfinished:
        return reply.unfinished
    return [sentence for sentence in _SENTENCE_END.split(reply.summary) if _ADMISSION.search(sentence)]
