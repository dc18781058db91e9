"""The implementer's side of a round: what it is told, and its questions on the way."""

from itertools import count

from copair.agents.prompt import Material, compose, instructions
from copair.build import plans
from copair.build.model import Request
from copair.build.planning import Planning
from copair.build.replies import FindingAnswer, Report
from copair.jobs.conversation import Conversation
from copair.laws.loops import LAW_INTRODUCTION
from copair.workspace.desk import Desk

QUESTIONS_PER_ROUND = 3
NO_MORE_QUESTIONS = "That was your last question for this round; decide the rest yourself."


class Implementer:
    def __init__(self, desk: Desk, request: Request, planning: Planning) -> None:
        self.desk, self.request, self.planning = desk, request, planning
        speaker = request.roles.implementer
        self.talk = Conversation(desk.job, speaker, desk.fence(speaker.agent), request.patience, locks=desk.locks)

    def work(self, step: str, news: list[str | Material], scope: list[str]) -> Report:
        """Its report, once it has no more to ask the lead."""
        opening = [instructions(__file__, "next-round")] if self.talk.thread else self._briefing()
        prompt = compose(
            *opening, *news, Material("scope", "\n".join(scope), "You may change only paths that match these:")
        )
        answers: list[FindingAnswer] = []
        for number in count(1):
            self.talk.fence = self.desk.fence(self.talk.speaker.agent)
            report = self.talk.ask(f"{step}/implement-{number}", prompt, Report)
            answers += report.answers
            if not report.question or number > QUESTIONS_PER_ROUND:
                break
            tree = self.desk.job.step(f"{step}/question-{number}/snapshot", str, lambda _: self.desk.snapshot().tree)
            advice = self.planning.consult(f"{step}/question-{number}/answer", tree, report.question)
            last = NO_MORE_QUESTIONS if number == QUESTIONS_PER_ROUND else ""
            prompt = compose(
                instructions(__file__, "next-round"), Material("answer", advice, "The lead answers:"), last
            )
        return Report(report.summary, answers, None, report.wider_scope)

    def _briefing(self) -> list[str | Material]:
        request, plan = self.request, self.planning.plan
        return [
            instructions(__file__, "implement"),
            Material("guidance", request.guidance, "The project's guidance. Follow it:"),
            Material("law", request.law, LAW_INTRODUCTION),
            Material("task", "\n\n".join([request.task, *self.planning.users_words]), "What the user asks for:"),
            Material("plan", plans.as_markdown(plan) if plan else "", "The plan to follow:"),
            Material("objections", self.planning.unsettled()),
            Material(
                "checks", "\n".join(request.checks.commands), "These commands will be run on your work, and must pass:"
            ),
        ]
