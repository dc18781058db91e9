"""Runs a subagent as a turn of its own, so that it is fenced and checked as its writer is."""

import threading
from collections.abc import Callable

from msgspec.structs import replace

from copair.agents import drivers
from copair.agents.inherited.definitions import Subagent
from copair.agents.prompt import UserWords, compose, instructions
from copair.agents.turn import ModelChoice, Tick, Transcript, Turn
from copair.base.errors import Failure
from copair.config.model import EFFORTS

DESCRIPTION = (
    "Give a task to a subagent, wait for it, and get its answer. It works in your folder, within your limits, and "
    "knows nothing of this conversation."
)
PARAMETERS = {
    "task": "The whole task, with all that the subagent needs to know.",
    "name": "The subagent; general-purpose unless given. Any other text lists the subagents.",
}
AT_ONCE = 4
# The writer can go on without the subagent after these. Any other failure, such as a broken fence, ends its turn too.
_SURVIVABLE = ("agent_error", "bad_reply", "stalled", "timeout", "too_long", "unavailable", "usage_limit")

RunTurn = Callable[[Turn, Transcript, Tick], None]


class SubagentRunner:
    """Starts the subagents of one writer's turn."""

    def __init__(self, writer: Turn, transcript: Transcript, run_turn: RunTurn) -> None:
        self._writer = writer
        self._transcript = transcript
        self._run_turn = run_turn
        self._slots = threading.Semaphore(AT_ONCE)

    def answer(self, subagent: Subagent, task: str, tick: Tick) -> str:
        turn, transcript = self._turn(subagent, task), Transcript()

        def on_tick() -> None:
            tick()
            self._transcript.activity = f"{subagent.name}: {transcript.activity}"

        while not self._slots.acquire(timeout=0.1):
            tick()
        try:
            self._run_turn(turn, transcript, on_tick)
        except Failure as failure:
            if failure.kind == "budget":
                return f"No subagent was started, and none will be. {failure.cause}"
            if failure.kind not in _SURVIVABLE:
                raise
            return f"The subagent failed, and any edits that it made are still there. {failure.message}"
        finally:
            self._slots.release()
            self._transcript.refused += transcript.refused
            self._transcript.activity = "thinking"
        return transcript.answer

    def _turn(self, subagent: Subagent, task: str) -> Turn:
        fence = self._writer.fence
        fence = replace(fence, permissions=replace(fence.permissions, inherit_subagents=False))
        if not subagent.may_edit:
            fence = replace(fence, is_read_only=True, check=None)  # a check can rewrite files
        prompt = compose(
            instructions(__file__, "subagent"),
            UserWords("role", subagent.instructions, "The user has set you up with these instructions:"),
            f"The task:\n\n{task}",
        )
        return Turn(self._model_choice(subagent), fence, prompt, project=self._writer.project)

    def _model_choice(self, subagent: Subagent) -> ModelChoice:
        writer = self._writer.model_choice
        effort = next((level for level in EFFORTS if level == subagent.effort), writer.effort)
        model = subagent.model or writer.model
        return drivers.resolve(drivers.WantedModel(writer.agent, model, effort, chosen=True))
