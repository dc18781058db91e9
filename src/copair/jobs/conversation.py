"""Runs an agent's turns in one thread, as steps of a job."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeVar

import msgspec
from msgspec import Struct

from copair.agents import drivers, replies
from copair.agents.prompt import Material, compose, instructions, material_in
from copair.agents.turn import Fence, Json, ModelChoice, Thread
from copair.base import records
from copair.base.errors import Failure
from copair.base.process.locks import wait_for_lock
from copair.config.model import Timeouts
from copair.jobs.job import Job
from copair.jobs.turn_runner import TurnResult, TurnRunner

T = TypeVar("T")


class LastTurn(Struct, frozen=True):
    """The conversation that `jobs attach` continues."""

    model_choice: ModelChoice = msgspec.field(name="speaker")
    thread_id: str
    folder: Path
    locks: list[Path]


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
                runner = TurnRunner(self, step, folder, prompt=prompt, schema=schema, locks=[lock, *self.locks])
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

    def publish(self, thread: Thread, prompt_kept: bool) -> None:
        """Make the thread known to `jobs attach` and, if it is a named one, to other jobs."""
        folder = self.fence.folder if self.fence.kind == "write" else self.job.project.root
        locks = [Path(lock.name) for lock in self.locks]
        last_turn = LastTurn(self.model_choice, thread.id, folder, locks)
        if records.read_if_intact(self.job.folder.last_turn_file, LastTurn) != last_turn:
            records.write(self.job.folder.last_turn_file, last_turn)
        if self.keep_thread and prompt_kept:
            self.keep_thread(thread)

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
