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
from copair.jobs.job import Job
from copair.workflows.build import plans, stop_reasons
from copair.workflows.build.critic import Critic
from copair.workflows.build.ledger import Ledger, described
from copair.workflows.build.model import Plan, Request, Result, StopReason
from copair.workflows.build.replies import Draft
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.review.prepare import Options
from copair.workspace.read_fence import read_fence
from copair.workspace.writer_prompts import commands_for_prompt, where_typed

ReasonToStop = Callable[[Plan, StopReason], str | None]


class Planning:
    def __init__(self, job: Job, request: Request) -> None:
        self.job, self.request = job, request
        self.store = Store(request.source, job.folder.store)
        options = Options(lens="plan", purpose=request.task, honour_excludes=False)
        self.critic = Critic(
            job, request, request.roles.plan_review, options, request.start.tree, Ledger("P", request.fail_on)
        )
        self.plan: Plan | None = request.approved_plan
        self.advice: str | None = None
        self.outcome: StopReason | None = None
        self.users_words: list[str] = []
        self._lead_thread: Thread | None = None
        self._rounds = 0

    def until_approved(self, reason_to_stop: ReasonToStop) -> None:
        """Afterwards there is a plan that may be followed, or advice."""
        self._to_consensus(self._first_prompt(), self.request.settings.rounds)
        for number in count(1):
            if self.plan is None or self.outcome is None or not (question := reason_to_stop(self.plan, self.outcome)):
                return
            objection = stop_reasons.objection(self.outcome)
            so_far = outcome_of(self.result())
            answer = self.job.gate(
                f"plan/gate-{number}", question, plans.as_markdown(self.plan), so_far, objection, True
            )
            if answer.action == "approve":
                return
            if answer.text:
                self.users_words.append(answer.text)
                self.critic.news.append(answer.text)
            self._to_consensus(self._revision_prompt(answer.text), answer.rounds or self.request.settings.rounds)

    def consult(self, step: str, tree: str, question: str) -> str:
        """The lead's answer to the implementer, with the files as they now stand."""
        request, known = self.request, self._lead_thread is not None
        prompt = compose(
            instructions(__file__, "consult"),
            UserWords("task", "" if known else request.task, "The task:"),
            Material("plan", plans.as_markdown(self.plan) if self.plan and not known else "", "The plan:"),
            Material("question", question, "The implementer's question:"),
        )
        with self._lead(tree) as lead:
            return lead.say(step, prompt)

    def unsettled(self) -> str:
        """For those who build the plan all the same."""
        findings = described(self.critic.ledger.blocking(), self.request.fail_on)
        return (
            f"These objections to the plan were not settled. The work must not have these faults:\n{findings}"
            if findings
            else ""
        )

    def tree_with_plan(self) -> str:
        """A plan that was approved earlier is saved already."""
        if self.plan is None or self.request.approved_plan:
            return self.request.start.tree
        return with_file(self.store, self.request.start.tree, self.plan.path, plans.as_markdown(self.plan).encode())

    def result(self) -> Result:
        scope = self.plan.scope if self.plan else []
        details = {"plan": self.plan, "advice": self.advice, "plan_findings": self.critic.ledger.all(), "scope": scope}
        return publish(
            self.job, self.request, "plan", [*self.critic.notices, *self.critic.unread], outcome=self.outcome, **details
        )

    def _to_consensus(self, prompt: str, rounds: int) -> None:
        self.outcome, ledger = None, self.critic.ledger
        for _ in range(rounds):
            self._rounds += 1
            step = f"plan/round-{self._rounds}"
            self.result()
            with self._lead(self.request.start.tree) as lead:
                draft = lead.ask(f"{step}/draft", prompt, Draft)
            if draft.advice and not draft.steps and self.plan is None:
                self.advice, self.outcome = draft.advice, "advice"
                return
            self.plan = self._as_plan(draft)
            ledger.record_answers(self._rounds, draft.answers)
            blocked_before = {finding.id for finding in ledger.blocking()}
            changed = self.critic.review(f"{step}/review", self._rounds, self.tree_with_plan())
            self.outcome = stop_reasons.after_review(self.critic, blocked_before, changed)
            if self.outcome:
                return
            prompt = self._revision_prompt("")
        self.outcome = "capped"

    @contextmanager
    def _lead(self, tree: str) -> Iterator[Conversation]:
        request = self.request
        with read_fence(self.store, tree, request.withheld, request.dependencies, request.permissions) as fence:
            lead = Conversation(self.job, request.roles.lead, fence, request.timeouts, self._lead_thread)
            yield lead
        self._lead_thread = lead.thread

    def _as_plan(self, draft: Draft) -> Plan:
        request, title = self.request, one_line(draft.title or self.request.task, 100) or "Plan"
        scope = request.scope or draft.scope or [EVERYTHING]
        if self.plan:
            approach, path = draft.approach or self.plan.approach, self.plan.path
        else:
            # A document that the user brought is reviewed as they wrote it.
            approach = request.draft or draft.approach or ""
            name = f"{request.task_id or ''} {title}"  # tasks that are built side by side may share a title
            taken = set(self.store.paths_in(request.start.tree))
            path = plans.free_path(request.settings.plans, request.day, name, taken)
        return Plan(title, approach, draft.steps, scope, draft.success, draft.risky, draft.questions, path)

    def _first_prompt(self) -> str:
        request = self.request
        return compose(
            instructions(__file__, "plan"),
            Material("guidance", request.guidance, "The project's guidance. Follow it:"),
            where_typed(request.folder),
            commands_for_prompt(request.checks),
            UserWords("scope", "\n".join(request.scope), "The user has fixed the scope:"),
            UserWords("document", request.draft or "", instructions(__file__, "from-document").strip()),
            UserWords("task", "\n\n".join([request.task, *self.users_words]), "What the user asks for:"),
        )

    def _revision_prompt(self, words: str) -> str:
        findings = described([f for f in self.critic.ledger.open() if f.is_confirmed], self.request.fail_on)
        return compose(
            instructions(__file__, "revise"),
            UserWords("reply", words, "The user's reply to the plan. It overrules the reviewer:"),
            Material("findings", findings, "The reviewer's findings:"),
        )
