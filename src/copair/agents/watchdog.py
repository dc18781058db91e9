"""Ends a turn that stalls, runs out of time or cannot succeed."""

import time
from dataclasses import dataclass, field

from copair.agents.stream import with_advice
from copair.agents.turn import Agent, Offline, Retry, Transcript, Turn
from copair.base.errors import Failure
from copair.base.text import duration
from copair.config.model import Timeouts

# Not every model reports that it is thinking.
STALL_SECONDS = {"low": 600, "medium": 600, "high": 900, "xhigh": 1200, "max": 1800}
SECONDS_TO_EXIT = 2
# An expired token is refused once or twice before the agent has renewed it.
REJECTIONS_BEFORE_GIVING_UP = 3


@dataclass
class Watchdog:
    agent: Agent
    turn: Turn
    transcript: Transcript
    timeouts: Timeouts
    seconds_retried_before: float = 0
    started: float = field(default_factory=time.monotonic)
    last_progress: float = field(default_factory=time.monotonic)
    last_check: float = field(default_factory=time.monotonic)
    offline_since: float | None = None
    rejections: int = 0
    last_retry: str = ""

    def notice(self, event: Retry | bool) -> None:
        """Take note of progress or of a retry, and raise if retrying is of no use."""
        if isinstance(event, Retry):
            self._notice_retry(event)
        elif event:
            self.last_progress = time.monotonic()
            self.offline_since = None
            self.rejections = 0
            self.transcript.retrying = False

    def _notice_retry(self, event: Retry) -> None:
        now = time.monotonic()
        self.transcript.activity = f"retrying: {event.message}"
        self.transcript.retrying = True
        self.last_retry = event.message
        if event.cause == "signed_out":
            self.rejections += 1
        if self.rejections >= REJECTIONS_BEFORE_GIVING_UP:
            raise with_advice(self.agent, Failure("signed_out", event.message))
        # Once there is work to lose, an outage is waited out until it counts as a stall.
        if event.cause == "offline" and not self.transcript.model_spoke:
            self.offline_since = self.offline_since or now
            if now - self.offline_since >= self.timeouts.offline_seconds:
                raise Offline(self.agent.title, event.message)

    def is_over(self) -> bool:
        """Tell whether the agent has given its result and had time to exit. Raise if it has stalled or timed out."""
        now = time.monotonic()
        if self.transcript.retrying:
            self.transcript.seconds_retrying += now - self.last_check
        self.last_check = now
        if self.transcript.finished:
            return now - self.last_progress > SECONDS_TO_EXIT
        if now - self.started - self.transcript.seconds_retrying > self.timeouts.turn_seconds:
            message = f"{self.agent.title} did not finish its turn in {duration(self.timeouts.turn_seconds)}."
            raise Failure("timeout", f"{message} --timeout SECONDS gives it longer.")
        if self._has_retried_too_long():
            raise self._unavailable(f"{self.agent.title} was still retrying.")
        stall_seconds = self.timeouts.stall_seconds or STALL_SECONDS[self.turn.model_choice.effort]
        if not self.transcript.running and now - self.last_progress > stall_seconds:
            message = f"{self.agent.title} made no progress for {duration(stall_seconds)}."
            if self.transcript.retrying:
                raise self._unavailable(message)
            raise Failure("stalled", message)
        return False

    def _has_retried_too_long(self) -> bool:
        """With `retry_seconds` at 0 only copair's own retries are off, and the agent's end at a stall."""
        if not (self.transcript.retrying and self.timeouts.retry_seconds):
            return False
        return self.seconds_retried_before + self.transcript.seconds_retrying >= self.timeouts.retry_seconds

    def _unavailable(self, problem: str) -> Failure:
        return Failure("unavailable", f"{problem} Its last notice: {self.last_retry.rstrip('.')}.")
