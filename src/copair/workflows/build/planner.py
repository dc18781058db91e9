"""The lead drafts a plan and the other agent reviews it, until nothing blocks or the rounds run out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.turn import Thread
from copair.base.text import one_line
from copair.git.patterns import EVERYTHING
from copair.git.store import Store
from copair.git.update import with_file
from copair.jobs.conversation import Conversation
from copair.jobs.inbox import Inbox
from copair.jobs.job import Job
from copair.workflows.build import plans, stop_reasons
from copair.workflows.build.briefing import findings_for_prompt
from copair.workflows.build.critic import Critic
from copair.workflows.build.ledger import Ledger
from copair.workflows.build.model import Plan, Request, Result, StopReason
from copair.workflows.build.replies import LeadReply
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.review.prepare import Options
from copair.workspace.read_fence import read_fence
from copair.workspace.writer_prompts import commands_for_prompt, folder_for_prompt

MAX_TITLE_CHARACTERS = 100


class Planner:
    def __init__(self, job: Job, request: Request) -> None:
        self.job = job
        self.request = request
        self.store = Store(request.source, job.folder.store)
        self.ledger = Ledger("P", request.fail_on)
        self.critic = Critic(
            job=job,
            request=request,
            reviewer=request.roles.plan_review,
            options=Options(lens="plan", purpose=request.task, honour_excludes=False, run=False),
            base=request.start.tree,
            ledger=self.ledger,
        )
        self.plan: Plan | None = request.approved_plan
        self.advice: str | None = None
        self.outcome: StopReason | None = None
        self.user_replies: list[str] = []
        self.inbox = Inbox(job, request.takes_replies)
        self._lead_thread: Thread | None = None
        self._round_number = 0

    @property
    def task(self) -> str:
        """The task, followed by whatever the user has added before the first round."""
        return "\n\n".join([self.request.task, *self.user_replies])

    @property
    def plan_text(self) -> str:
        if self.plan is None:
            return ""
        return plans.as_markdown(self.plan)

    @property
    def scope(self) -> list[str]:
        """The patterns of the paths that a build may change. The user's own overrule the plan's."""
        if self.plan and not self.request.scope:
            return self.plan.scope
        return self.request.scope

    def run(self, question_about: Callable[[Plan, StopReason], str | None]) -> None:
        """Work until there is advice, or a plan that may be followed.

        `question_about` returns what to ask the user about a plan, or None if that plan needs no approval.
        """
        self._run_rounds(self._first_prompt(), self.request.settings.rounds)
        for number in count(1):
            if self.plan is None or self.outcome is None:
                return
            question = question_about(self.plan, self.outcome)
            if not question:
                return
            step = f"plan/gate-{number}"
            answer = self.job.gate(
                step,
                question,
                tree=self.plan_text,
                so_far=outcome_of(self.result(next_step=step)),
                objection=stop_reasons.objection(self.outcome),
                takes_rounds=True,
            )
            if answer.action == "approve":
                return
            self._note_reply(answer.text)
            self._run_rounds(self._revision_prompt(answer.text), answer.rounds or self.request.settings.rounds)

    def consult(self, step: str, tree: str, question: str) -> str:
        """Return the lead's answer to a question from the implementer. The lead can read the files of `tree`."""
        background: list[Material] = []
        if self._lead_thread is None:
            background = [
                UserWords("task", self.request.task, "The task:"),
                Material("plan", self.plan_text, "The plan:"),
            ]
        prompt = compose(
            instructions(__file__, "consult"),
            *background,
            Material("question", question, "The implementer's question:"),
        )
        with self._lead(tree) as lead:
            return lead.say(step, prompt)

    def open_objections(self) -> Material:
        """Return the findings that still block the plan, for the prompts of those who build it all the same."""
        text = findings_for_prompt(self.ledger.blocking(), self.request.fail_on)
        if text:
            text = f"These objections to the plan were not settled. The work must not have these faults:\n{text}"
        return Material("objections", text)

    def code_review_options(self) -> Options:
        """Return the options that tell the reviewer of the code about the task and the plan."""
        plan = Material("plan", self.plan_text, "The plan that the author was to follow:")
        runs_code = self.request.script_seconds is not None
        return Options(purpose=self.task, background=[plan, self.open_objections()], run=runs_code)

    def tree_with_plan(self) -> str:
        """Return the user's files with the plan's file among them. A plan approved earlier is there already."""
        if self.plan is None or self.request.approved_plan:
            return self.request.start.tree
        return with_file(self.store, self.request.start.tree, self.plan.path, self.plan_text.encode())

    def result(self, next_step: str | None = None) -> Result:
        """Publish and return the result so far."""
        return publish(
            self.job,
            self.request,
            stage="plan",
            next_step=next_step,
            notices=[*self.critic.notices, *self.critic.unread],
            outcome=self.outcome,
            plan=self.plan,
            advice=self.advice,
            plan_findings=self.ledger.all(),
            scope=self.plan.scope if self.plan else [],
        )

    def _note_reply(self, reply: str) -> None:
        """Keep the user's reply, if there is one, for the plan's reviewer and as part of the task."""
        if reply:
            self.user_replies.append(reply)
            self.critic.user_replies.append(reply)

    def _take_reply(self, step: str) -> str:
        reply = self.inbox.take(step)
        self._note_reply(reply)
        return reply

    def _run_rounds(self, prompt: str, max_rounds: int) -> None:
        """Run rounds until there is an outcome. A reply that came after the last draft gets a new allowance."""
        self._run_to_outcome(prompt, max_rounds)
        while reply := self._take_reply(f"plan/round-{self._round_number}/late-replies"):
            self._run_to_outcome(self._revision_prompt(reply), self.request.settings.rounds)

    def _run_to_outcome(self, prompt: str, max_rounds: int) -> None:
        self.outcome = None
        self.advice = None
        for rounds_left in reversed(range(max_rounds)):
            self._round_number += 1
            step = f"plan/round-{self._round_number}"
            self.result(next_step=step)
            with self._lead(self.request.start.tree) as lead:
                reply = lead.ask(f"{step}/draft", prompt, LeadReply)
            if reply.advice and not reply.steps and self.plan is None:
                self.advice = reply.advice
                self.outcome = "advice"
                return
            self.plan = self._as_plan(reply)
            self.ledger.record_answers(self._round_number, reply.answers)
            self.outcome = self.critic.review(f"{step}/review", self._round_number, self.tree_with_plan())
            if self.outcome:
                return
            if rounds_left:
                prompt = self._revision_prompt(self._take_reply(f"{step}/replies"))
        self.outcome = "capped"

    @contextmanager
    def _lead(self, tree: str) -> Iterator[Conversation]:
        """Continue the lead's conversation in a read-only copy of `tree`."""
        request = self.request
        with read_fence(self.store, tree, request.withheld, request.dependencies, request.permissions) as fence:
            lead = Conversation(self.job, request.roles.lead, fence, request.timeouts, self._lead_thread)
            yield lead
        self._lead_thread = lead.thread

    def _as_plan(self, reply: LeadReply) -> Plan:
        request = self.request
        title = one_line(reply.title or request.task, MAX_TITLE_CHARACTERS) or "Plan"
        if self.plan:
            approach = reply.approach or self.plan.approach
            path = self.plan.path
        else:
            # A document that the user brought is reviewed as they wrote it.
            approach = request.draft or reply.approach or ""
            name = f"{request.task_id or ''} {title}"  # Tasks that are built side by side may share a title.
            taken = set(self.store.paths_in(request.start.tree))
            path = plans.free_path(request.settings.plans, day=request.day, title=name, taken=taken)
        return Plan(
            title=title,
            approach=approach,
            steps=reply.steps,
            scope=request.scope or reply.scope or [EVERYTHING],
            success=reply.success,
            risky=reply.risky,
            questions=reply.questions,
            path=path,
        )

    def _first_prompt(self) -> str:
        request = self.request
        return compose(
            instructions(__file__, "plan"),
            Material("guidance", request.guidance, "The project's guidance. Follow it:"),
            folder_for_prompt(request.folder),
            commands_for_prompt(request.checks),
            UserWords("scope", "\n".join(request.scope), "The user has fixed the scope:"),
            UserWords("document", request.draft or "", instructions(__file__, "from-document").strip()),
            UserWords("task", self.task, "What the user asks for:"),
        )

    def _revision_prompt(self, user_reply: str) -> str:
        findings = findings_for_prompt(self.ledger.to_answer(), self.request.fail_on)
        return compose(
            instructions(__file__, "revise"),
            UserWords("reply", user_reply, "The user's reply to the plan. It overrules the reviewer:"),
            Material("findings", findings, "The reviewer's findings:"),
        )
