"""Runs an agent as often as one turn takes, across crashes, passing faults, usage limits and lost threads."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING

import msgspec
from msgspec import Struct

from copair.agents import drivers
from copair.agents.prompt import Material, compose, instructions
from copair.agents.runner import Supervision, run_turn
from copair.agents.turn import Json, Offline, Thread, ThreadLost, Transcript, Turn, Usage
from copair.base import records
from copair.base.errors import Failure
from copair.base.text import duration, listed
from copair.config.model import Timeouts
from copair.jobs import notices, usage_log
from copair.jobs.backoff import Backoff
from copair.jobs.job import STEP_RECORD, Stop

if TYPE_CHECKING:
    from copair.jobs.conversation import Conversation

SECONDS_BETWEEN_TRIES_AT_A_LIMIT = 60


class TurnResult(Struct, frozen=True):
    """A finished turn."""

    text: str
    thread: Thread
    model: str | None
    opened: list[str]
    refused: list[str]
    searched: bool
    good_reads: int = 0
    failed_reads: int = 0


class _Intent(Struct, frozen=True):
    """How far an unfinished turn had come."""

    thread: Thread | None = None
    prompt_kept: bool = False
    """Whether the thread is known to hold the prompt."""
    opened: list[str] = []
    searched: bool = False


class TurnRunner:
    def __init__(
        self,
        conversation: "Conversation",
        step: str,
        folder: Path,
        *,
        prompt: str,
        schema: Json | None,
        locks: list[IO[bytes]],
    ) -> None:
        self.conversation = conversation
        self.job = conversation.job
        self.step = step
        self.folder = folder
        self.prompt = prompt
        self.schema = schema
        self.locks = locks
        self.intent = records.read_if_intact(folder / "intent.json", _Intent) or _Intent(conversation.thread)
        if (folder / STEP_RECORD).exists():  # the turn had ended, so there is nothing to continue
            self.intent = msgspec.structs.replace(self.intent, prompt_kept=False)
        if conversation.keep_thread and conversation.thread and conversation.thread != self.intent.thread:
            self.intent = _Intent(conversation.thread)  # another job has spoken since, so the prompt is sent again
        self.shown_activity = ""
        self.backoff = Backoff(self.job, step, conversation.timeouts.retry_seconds)
        self.pause = ExitStack()
        """Stops the job's working time while the agent is retrying by itself."""
        self.is_paused = False

    def until_answered(self) -> TurnResult:
        agent = self.conversation.model_choice.agent
        while True:
            if agent in self.job.agents_down:
                raise self.job.agents_down[agent]
            usage_log.check_budget(self.job.folder, self.job.limits)
            try:
                return self._attempt()
            except ThreadLost:
                if self.conversation.inherited or not self.intent.thread:
                    raise
                self.job.report(self.step, "the agent has lost the conversation, so it is sent again", milestone=True)
                self.intent = _Intent()
            except Failure as failure:
                may_wait = self.job.limits.wait_for_limit and self.conversation.sleeps_through_limits
                if failure.kind == "usage_limit" and may_wait:
                    self._sleep_through(failure)
                    continue
                if failure.kind in ("usage_limit", "signed_out") or self._never_had_a_network(failure):
                    self.job.agents_down[agent] = failure
                    raise
                if failure.kind != "unavailable" or not self.backoff.seconds:
                    raise
                if not self.backoff.wait(failure.message):
                    cause = f"{failure.message} It was retried for {duration(self.backoff.waited)}."
                    self.job.agents_down[agent] = Failure("unavailable", cause)

    def _never_had_a_network(self, failure: Failure) -> bool:
        """Tell whether a turn is offline before any model has spoken in this job, or in the run that started it."""
        if not isinstance(failure, Offline) or self.intent.prompt_kept:
            return False
        owner = self.job.folder.stored().parent or self.job.id
        return not usage_log.entries(self.job.folder.sibling(owner))

    def _attempt(self) -> TurnResult:
        model_choice, before = self.conversation.model_choice, self.intent
        title = drivers.agent(model_choice.agent).title
        prompt = self._next_prompt()
        turn = Turn(
            model_choice,
            self.conversation.fence,
            prompt,
            schema=self.schema,
            thread=before.thread,
            project=self.job.project,
        )
        record = self.folder / f"run-{len(list(self.folder.glob('run-*'))) + 1}"
        record.mkdir()
        transcript = Transcript()
        if before.thread:
            self.conversation.publish(before.thread, before.prompt_kept)
        self.job.report(self.step, f"asking {title}", milestone=True)
        supervision = Supervision(
            job_id=self.job.id,
            record=record,
            timeouts=self._timeouts(),
            around_subagent=self._within_budget,
            on_tick=lambda: self._on_tick(transcript),
            locks=self.locks,
            seconds_retried=self.backoff.waited,
        )
        try:
            run_turn(turn, transcript, supervision)
        finally:
            self._set_paused(False)
            self.backoff.waited += transcript.seconds_retrying
            if self.job.folder.record_file.exists():
                self._record_usage(transcript, before)
                self._record_notices(transcript)
        if self.intent.thread is None:
            raise Failure("agent_error", f"{title} answered without naming its conversation.")
        return TurnResult(
            text=transcript.answer,
            thread=self.intent.thread,
            model=transcript.model,
            opened=self.intent.opened,
            refused=transcript.refused,
            searched=before.searched or transcript.searched,  # a search may have turned out to be a failure
            good_reads=transcript.good_reads,
            failed_reads=transcript.failed_reads,
        )

    def _next_prompt(self) -> str:
        """Return what to send now. In place of a thread that was lost, it begins with all that was said there."""
        if self.intent.prompt_kept:
            return instructions(__file__, "continue")
        conversation, thread = self.conversation, self.intent.thread
        is_same_thread = thread and conversation.thread and thread.id == conversation.thread.id
        if is_same_thread or not conversation.history:
            return self.prompt
        retold = [
            compose(prompt, Material("answer", answer, "You answered:")) for prompt, answer in conversation.history
        ]
        return "\n".join([instructions(__file__, "retold"), *retold, self.prompt])

    def _timeouts(self) -> Timeouts:
        limits, timeouts = self.job.limits, self.conversation.timeouts
        if limits.timeout:  # the job's own limit takes over
            timeouts = msgspec.structs.replace(timeouts, turn_seconds=float("inf"))
        return msgspec.structs.replace(timeouts, stall_seconds=limits.stall_seconds or timeouts.stall_seconds)

    def _on_tick(self, transcript: Transcript) -> None:
        self.job.check()
        self._set_paused(transcript.retrying and self.backoff.seconds > 0)  # else --timeout must still end the wait
        folder = self.conversation.fence.folder
        if not folder.is_dir():
            raise Stop("storage", f"The folder that the agent works in, {folder}, was deleted.")
        if transcript.thread_id:
            self._remember(
                thread=self.intent.thread or Thread(transcript.thread_id),
                prompt_kept=self.intent.prompt_kept or transcript.model_spoke,
                searched=self.intent.searched or transcript.searched,
            )
        if transcript.activity != self.shown_activity:
            self.shown_activity = transcript.activity
            self.job.report(self.step, transcript.activity)

    def _set_paused(self, paused: bool) -> None:
        if not paused:
            self.pause.close()
        elif not self.is_paused:
            self.pause.enter_context(self.job.waiting())
        self.is_paused = paused

    @contextmanager
    def _within_budget(self, subagent: Transcript) -> Iterator[None]:
        """Count a subagent as a turn of its own, since one writer's turn can start any number of them."""
        usage_log.check_budget(self.job.folder, self.job.limits)
        try:
            yield
        finally:
            if subagent.total_usage and self.job.folder.record_file.exists():
                self._log_usage(subagent, subagent.total_usage)

    def _record_usage(self, transcript: Transcript, before: _Intent) -> None:
        kind = transcript.failure.kind if transcript.failure else None
        was_sent = kind == "usage_limit" or (kind == "unavailable" and transcript.finished)
        self._remember(opened=[*before.opened, *transcript.opened], prompt_kept=self.intent.prompt_kept or was_sent)
        if transcript.total_usage and self.intent.thread:
            used_before = before.thread.used if before.thread else Usage()
            self._log_usage(transcript, transcript.total_usage.since(used_before))
            self._remember(thread=Thread(self.intent.thread.id, transcript.total_usage))

    def _record_notices(self, transcript: Transcript) -> None:
        folder, agent = self.job.folder, drivers.agent(self.conversation.model_choice.agent)
        for notice in transcript.notices:
            notices.add(folder, notice)
        if not agent.reports_cost and (unmet := usage_log.dollar_limits(folder, self.job.limits)):
            problem = f"{agent.title} reports no cost, so its turns do not count towards {listed(unmet)}."
            notices.add(folder, f"{problem} Only a limit in tokens binds them.")

    def _log_usage(self, transcript: Transcript, usage: Usage) -> None:
        entry = usage_log.TurnUsage(
            time=time.time(),
            kind=self.job.kind,
            step=self.step,
            agent=self.conversation.model_choice.agent,
            model=transcript.model,
            api_key_billed=transcript.api_key_billed,
            usage=usage,
            billed_as=transcript.billed_as,
            fell_back=transcript.fell_back,
        )
        usage_log.record(self.job.folder, self.job.project, entry)

    def _remember(self, **changes: object) -> None:
        """Update the turn's intent on disk, from which a resume continues."""
        intent = msgspec.structs.replace(self.intent, **changes)
        if intent == self.intent:
            return
        self.intent = intent
        records.write(self.folder / "intent.json", intent, durable=False)  # without it, the turn starts again
        if intent.thread:
            self.conversation.publish(intent.thread, intent.prompt_kept)

    def _sleep_through(self, limit: Failure) -> None:
        until_reset = (limit.resets_at or 0) - time.time()
        seconds: float = SECONDS_BETWEEN_TRIES_AT_A_LIMIT
        if until_reset > 0:
            seconds = until_reset + 1
        until = datetime.fromtimestamp(time.time() + seconds)
        records.write(self.job.folder.sleep_file, until.timestamp(), durable=False)
        self.job.report(self.step, f"at a usage limit; trying again at {until:%a %H:%M}", milestone=True)
        from copair.jobs import notify  # few jobs get here

        notify.waiting_for_limit(self.job.folder, self.job.project, limit)
        self.job.sleep(seconds)
