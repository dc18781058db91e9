"""Runs an agent's turns as steps of a job. A turn that is interrupted continues in the same thread."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, TypeVar

import msgspec
from msgspec import Struct

from copair.agents import drivers, replies
from copair.agents.prompt import Material, compose, instructions, material_in
from copair.agents.runner import Supervision, run_turn
from copair.agents.turn import Fence, Json, ModelChoice, Offline, Thread, ThreadLost, Transcript, Turn, Usage
from copair.base import records
from copair.base.errors import Failure
from copair.base.process.locks import wait_for_lock
from copair.base.text import duration
from copair.config.model import Timeouts
from copair.jobs import usage_log
from copair.jobs.backoff import Backoff
from copair.jobs.job import STEP_RECORD, Job, Stop

T = TypeVar("T")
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


class LastTurn(Struct, frozen=True):
    """The conversation that `jobs attach` continues."""

    model_choice: ModelChoice = msgspec.field(name="speaker")
    thread_id: str
    folder: Path
    locks: list[Path]


class _Intent(Struct, frozen=True):
    """How far an unfinished turn had come."""

    thread: Thread | None = None
    prompt_kept: bool = False
    """Whether the thread is known to hold the prompt."""
    opened: list[str] = []
    searched: bool = False


@dataclass
class Conversation:
    job: Job
    model_choice: ModelChoice
    fence: Fence
    timeouts: Timeouts
    thread: Thread | None = None
    turns: list[TurnResult] = field(default_factory=list)
    locks: list[IO[bytes]] = field(default_factory=list)
    """Held until the agent is gone, even if the worker goes first."""
    sleeps_through_limits: bool = True
    """Whether --wait-for-limit applies to this conversation."""
    keep_thread: Callable[[Thread], None] | None = None
    """Saves a thread that other jobs use too. Called as soon as the thread holds this conversation's prompt."""
    inherited: bool = False
    """Whether the thread holds turns of other jobs, which this one could not replay if they were lost."""

    def say(self, step: str, prompt: str, schema: Json | None = None, check: Callable[[str], object] = str) -> str:
        """Send a prompt and return the answer. If `check` raises, the step has failed, and a resume asks again."""

        def take(folder: Path) -> TurnResult:
            # The supervisor of an earlier run holds this lock until its agent is gone.
            with wait_for_lock(folder / "turn.lock", self.job.check) as lock:
                runner = _TurnRunner(self, step, folder, prompt=prompt, schema=schema, locks=[lock, *self.locks])
                result = runner.until_answered()
            self._require_search(result)
            check(result.text)
            self.job.report(step, "answered")
            return result

        # The inputs leave out copair's own instructions, which an upgrade may reword while the job waits.
        result = self.job.step(step, TurnResult, take, inputs=[self.model_choice, material_in(prompt)])
        self.job.exchanges[result.thread.id] = [*self.history, (prompt, result.text)]
        self.thread = result.thread
        self.turns.append(result)
        return result.text

    def ask(self, step: str, prompt: str, kind: type[T]) -> T:
        """Send a prompt and return its structured reply. A reply that does not fit `kind` is sent back once."""
        schema = replies.schema(kind)
        text = self.say(step, prompt, schema)
        try:
            return replies.parse(text, kind)
        except Failure as failure:
            again = compose(instructions(__file__, "misfit"), Material("problem", failure.message))
            return self.ask_once(f"{step}/again", again, kind)

    def ask_once(self, step: str, prompt: str, kind: type[T]) -> T:
        """Send a prompt and return its structured reply. A reply that does not fit `kind` fails the step."""
        text = self.say(step, prompt, replies.schema(kind), check=lambda answer: replies.parse(answer, kind))
        return replies.parse(text, kind)

    @property
    def history(self) -> list[tuple[str, str]]:
        """The prompts and answers that this job has exchanged in the thread."""
        if not self.thread:
            return []
        return self.job.exchanges.get(self.thread.id, [])

    @property
    def every_read_failed(self) -> bool:
        """Whether the agent tried to read, and never could."""
        could_read = any(turn.good_reads or turn.opened for turn in self.turns)  # `opened` outlasts an interruption
        return any(turn.failed_reads for turn in self.turns) and not could_read

    @property
    def opened(self) -> list[str]:
        return [path for turn in self.turns for path in turn.opened]

    def _require_search(self, latest: TurnResult) -> None:
        """Fail if this conversation was to search the web, and no turn of it has."""
        if self.fence.kind != "web" or any(turn.searched for turn in (*self.turns, latest)):
            return
        title = drivers.agent(self.model_choice.agent).title
        problem = f"{title} answered without searching, or every search failed, so its answer was dropped."
        raise Failure("bad_reply", f"{problem} Some models and providers have no search tool: try --model or --agent.")


class _TurnRunner:
    """Runs the agent as often as one turn takes, across crashes, passing faults, usage limits and lost threads."""

    def __init__(
        self,
        conversation: Conversation,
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
            self._publish(before.thread, before.prompt_kept)
        self.job.report(self.step, f"asking {title}", milestone=True)
        supervision = Supervision(
            job_id=self.job.id,
            record=record,
            timeouts=self._timeouts(),
            on_tick=lambda: self._on_tick(transcript),
            locks=self.locks,
        )
        try:
            run_turn(turn, transcript, supervision)
        finally:
            self._set_paused(False)
            self.backoff.waited += transcript.seconds_retrying
            if self.job.folder.record_file.exists():
                self._record_usage(transcript, before)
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

    def _record_usage(self, transcript: Transcript, before: _Intent) -> None:
        kind = transcript.failure.kind if transcript.failure else None
        was_sent = kind == "usage_limit" or (kind == "unavailable" and transcript.finished)
        self._remember(opened=[*before.opened, *transcript.opened], prompt_kept=self.intent.prompt_kept or was_sent)
        for subagent in transcript.subagents:
            if subagent.total_usage:
                self._log_usage(subagent, subagent.total_usage)
        if transcript.total_usage and self.intent.thread:
            used_before = before.thread.used if before.thread else Usage()
            self._log_usage(transcript, transcript.total_usage.since(used_before))
            self._remember(thread=Thread(self.intent.thread.id, transcript.total_usage))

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
            self._publish(intent.thread, intent.prompt_kept)

    def _publish(self, thread: Thread, prompt_kept: bool) -> None:
        """Make the thread known to `jobs attach` and, if it is a named one, to other jobs."""
        conversation = self.conversation
        folder = conversation.fence.folder if conversation.fence.kind == "write" else self.job.project.root
        locks = [Path(lock.name) for lock in conversation.locks]
        last_turn = LastTurn(conversation.model_choice, thread.id, folder, locks)
        if records.read_if_intact(self.job.folder.last_turn_file, LastTurn) != last_turn:
            records.write(self.job.folder.last_turn_file, last_turn)
        if conversation.keep_thread and prompt_kept:
            conversation.keep_thread(thread)

    def _sleep_through(self, limit: Failure) -> None:
        until_reset = (limit.resets_at or 0) - time.time()
        seconds: float = SECONDS_BETWEEN_TRIES_AT_A_LIMIT
        if until_reset > 0:
            seconds = until_reset + 1
        until = datetime.fromtimestamp(time.time() + seconds)
        self.job.report(self.step, f"at a usage limit; trying again at {until:%a %H:%M}", milestone=True)
        from copair.jobs import notify  # few jobs get here

        notify.waiting_for_limit(self.job.folder, self.job.project, limit)
        self.job.sleep(seconds)
