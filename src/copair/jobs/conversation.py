"""An agent's turns as steps of a job. One that is interrupted goes on in the same thread."""

import time
from collections.abc import Callable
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
from copair.config.model import Timeouts
from copair.jobs import usage_log
from copair.jobs.job import Job, Stop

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
    """If the user asked for that."""
    keep_thread: Callable[[Thread], None] | None = None
    """For a thread that other jobs use too. It is told as soon as the thread holds this conversation."""
    inherited: bool = False
    """Whether the thread holds turns of other jobs, which this one could not tell again if they were lost."""

    def say(self, step: str, prompt: str, schema: Json | None = None, check: Callable[[str], object] = str) -> str:
        """The answer. If `check` raises, the step has failed, and a resume asks again."""

        def take(folder: Path) -> TurnResult:
            # The supervisor of an earlier run holds this lock until its agent is gone.
            with wait_for_lock(folder / "turn.lock", self.job.check) as lock:
                said = _Attempts(self, step, folder, prompt, schema, [lock, *self.locks]).until_answered()
            if self.fence.kind == "web" and not any(turn.searched for turn in (*self.turns, said)):
                title = drivers.agent(self.model_choice.agent).title
                problem = f"{title} answered without searching, so its answer was dropped."
                raise Failure(
                    "bad_reply", f"{problem} Some models and providers have no search tool: try --model or --agent."
                )
            check(said.text)
            self.job.report(step, "answered")
            return said

        # Not our own wording, which an upgrade may change while the job waits.
        said = self.job.step(step, TurnResult, take, inputs=[self.model_choice, material_in(prompt)])
        self.job.exchanges[said.thread.id] = [*self.so_far, (prompt, said.text)]
        self.thread = said.thread
        self.turns.append(said)
        return said.text

    def ask(self, step: str, prompt: str, kind: type[T]) -> T:
        """A structured reply. One that does not fit is sent back once."""
        schema = replies.schema(kind)
        text = self.say(step, prompt, schema)
        try:
            return replies.parse(text, kind)
        except Failure as failure:
            again = compose(instructions(__file__, "misfit"), Material("problem", failure.message))
            return self.ask_once(f"{step}/again", again, kind)

    def ask_once(self, step: str, prompt: str, kind: type[T]) -> T:
        return replies.parse(self.say(step, prompt, replies.schema(kind), lambda text: replies.parse(text, kind)), kind)

    @property
    def so_far(self) -> list[tuple[str, str]]:
        return self.job.exchanges.get(self.thread.id, []) if self.thread else []

    @property
    def every_read_failed(self) -> bool:
        """Whether the agent tried to read, and never could."""
        could_read = any(turn.good_reads or turn.opened for turn in self.turns)  # `opened` outlasts an interruption
        return any(turn.failed_reads for turn in self.turns) and not could_read

    @property
    def opened(self) -> list[str]:
        return [path for turn in self.turns for path in turn.opened]


class _Attempts:
    """The runs of the agent that one turn takes, over crashes and usage limits."""

    def __init__(
        self,
        conversation: Conversation,
        step: str,
        folder: Path,
        prompt: str,
        schema: Json | None,
        locks: list[IO[bytes]],
    ) -> None:
        self.conversation, self.job = conversation, conversation.job
        self.step, self.folder, self.prompt, self.schema, self.locks = step, folder, prompt, schema, locks
        self.intent = records.read_optional(folder / "intent.json", _Intent) or _Intent(conversation.thread)
        if conversation.keep_thread and conversation.thread and conversation.thread != self.intent.thread:
            self.intent = _Intent(conversation.thread)  # another job has spoken since, so the prompt is put again
        self.shown_activity = ""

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
                self.job.report(self.step, "the agent has lost the conversation, so it is told again", milestone=True)
                self.intent = _Intent()
            except Failure as failure:
                if (
                    failure.kind == "usage_limit"
                    and self.job.limits.wait_for_limit
                    and self.conversation.sleeps_through_limits
                ):
                    self._sleep_through(failure)
                    continue
                if failure.kind in ("usage_limit", "signed_out") or isinstance(failure, Offline):
                    self.job.agents_down[agent] = failure
                raise

    def _attempt(self) -> TurnResult:
        model_choice, before = self.conversation.model_choice, self.intent
        prompt = instructions(__file__, "continue") if before.prompt_kept else self._prompt_for(before.thread)
        turn = Turn(model_choice, self.conversation.fence, prompt, self.schema, before.thread)
        record = self.folder / f"run-{len(list(self.folder.glob('run-*'))) + 1}"
        record.mkdir()
        transcript = Transcript()
        if before.thread:
            self._publish(before.thread, before.prompt_kept)
        self.job.report(self.step, f"asking {drivers.agent(model_choice.agent).title}", milestone=True)
        supervision = Supervision(self.job.id, record, self._timeouts(), lambda: self._on_tick(transcript), self.locks)
        try:
            run_turn(turn, transcript, supervision)
        finally:
            if self.job.folder.record_file.exists():
                self._account(transcript, before)
        if self.intent.thread is None:
            raise Failure(
                "agent_error", f"{drivers.agent(model_choice.agent).title} answered without naming its conversation."
            )
        return TurnResult(
            transcript.answer,
            self.intent.thread,
            transcript.model,
            self.intent.opened,
            transcript.refused,
            self.intent.searched,
            transcript.good_reads,
            transcript.failed_reads,
        )

    def _prompt_for(self, thread: Thread | None) -> str:
        """In place of a thread that was lost, it begins with all that was said there."""
        conversation = self.conversation
        if not (conversation.thread and conversation.so_far) or (thread and thread.id == conversation.thread.id):
            return self.prompt
        retold = [
            compose(prompt, Material("answer", answer, "You answered:")) for prompt, answer in conversation.so_far
        ]
        return "\n".join([instructions(__file__, "retold"), *retold, self.prompt])

    def _timeouts(self) -> Timeouts:
        limits, timeouts = self.job.limits, self.conversation.timeouts
        return msgspec.structs.replace(
            timeouts,
            turn_seconds=float("inf") if limits.timeout else timeouts.turn_seconds,  # the job's own limit takes over
            stall_seconds=limits.stall_seconds or timeouts.stall_seconds,
        )

    def _on_tick(self, transcript: Transcript) -> None:
        self.job.check()
        if not (folder := self.conversation.fence.folder).is_dir():
            raise Stop("storage", f"The folder that the agent works in, {folder}, was deleted.")
        if transcript.thread_id:
            thread = self.intent.thread or Thread(transcript.thread_id)
            kept, searched = (
                self.intent.prompt_kept or transcript.model_spoke,
                self.intent.searched or transcript.searched,
            )
            self._remember(thread=thread, prompt_kept=kept, searched=searched)
        if transcript.activity != self.shown_activity:
            self.shown_activity = transcript.activity
            self.job.report(self.step, transcript.activity)

    def _account(self, transcript: Transcript, before: _Intent) -> None:
        limited = transcript.failure is not None and transcript.failure.kind == "usage_limit"
        self._remember(opened=[*before.opened, *transcript.opened], prompt_kept=self.intent.prompt_kept or limited)
        if transcript.total_usage and self.intent.thread:
            used = transcript.total_usage.since(before.thread.used if before.thread else Usage())
            agent, billed = self.conversation.model_choice.agent, transcript.api_key_billed
            entry = usage_log.Entry(time.time(), self.job.kind, self.step, agent, transcript.model, billed, used)
            usage_log.record(self.job.folder, self.job.project, entry)
            self._remember(thread=Thread(self.intent.thread.id, transcript.total_usage))

    def _remember(self, **changes: object) -> None:
        if (intent := msgspec.structs.replace(self.intent, **changes)) != self.intent:
            self.intent = intent
            records.write(self.folder / "intent.json", intent)
            if intent.thread:
                self._publish(intent.thread, intent.prompt_kept)

    def _publish(self, thread: Thread, prompt_kept: bool) -> None:
        conversation = self.conversation
        folder = conversation.fence.folder if conversation.fence.kind == "write" else self.job.project.root
        locks = [Path(lock.name) for lock in conversation.locks]
        records.write(self.job.folder.last_turn_file, LastTurn(conversation.model_choice, thread.id, folder, locks))
        if conversation.keep_thread and prompt_kept:
            conversation.keep_thread(thread)

    def _sleep_through(self, limit: Failure) -> None:
        left = (limit.resets_at or 0) - time.time()
        seconds = left + 1 if left > 0 else SECONDS_BETWEEN_TRIES_AT_A_LIMIT
        until = datetime.fromtimestamp(time.time() + seconds)
        self.job.report(self.step, f"at a usage limit; trying again at {until:%a %H:%M}", milestone=True)
        self.job.sleep(seconds)
