"""Runs one turn, records it, and ends it when it stalls, runs out of time or cannot succeed."""

import json
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from copair.agents import installed, roster
from copair.agents.turn import Agent, Offline, Retry, Scratch, Transcript, Turn
from copair.config.model import Patience
from copair.errors import Failure
from copair.process.supervised import output_lines, supervised
from copair.secrets import keys_in, mask
from copair.text import duration

# A model sends no events while it thinks.
STALL_SECONDS = {"low": 600, "medium": 600, "high": 900, "xhigh": 1200, "max": 1800}
SECONDS_TO_EXIT = 2
# An expired token is refused once or twice before the agent has renewed it.
REJECTIONS_BEFORE_GIVING_UP = 3
STDERR_BYTES = 1_000_000


@dataclass(frozen=True)
class Supervision:
    job_id: str
    record: Path
    patience: Patience
    on_tick: Callable[[], None]
    """Called after each event and ten times a second. It stops the turn by raising."""
    locks: Sequence[IO[bytes]] = ()


def run_turn(turn: Turn, transcript: Transcript, supervision: Supervision) -> None:
    """Fill in `transcript`, which keeps what happened even if this raises. To return means that there is an answer."""
    agent = roster.agent(turn.speaker.agent)
    record = supervision.record
    environment = {
        **roster.base_environment(),
        "COPAIR_JOB": supervision.job_id,
        "PWD": str(turn.fence.folder),
        "GIT_CEILING_DIRECTORIES": str(turn.fence.folder.parent),  # the home folder may be a repository
    }
    with (
        tempfile.TemporaryDirectory(dir=record, ignore_cleanup_errors=True) as private,
        tempfile.TemporaryDirectory(prefix="copair-", ignore_cleanup_errors=True) as temporary,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stderr,
        (record / "stream.jsonl").open("wb", buffering=0) as stream,
    ):
        executable = installed.recent_enough(turn.speaker.agent)
        launch = agent.launch(turn, executable, environment, Scratch(Path(private), Path(temporary).resolve()))
        keys = [*keys_in(launch.environment), *launch.keys]
        transcript.api_key_billed = launch.api_key_billed
        (record / "prompt.md").write_text(mask(turn.prompt, keys), encoding="utf-8")
        (record / "command.json").write_text(mask(json.dumps(launch.command), keys))
        stdin.write(launch.stdin)
        stdin.seek(0)
        watchdog = _Watchdog(agent, turn, transcript, supervision.patience)
        try:
            with supervised(
                launch.command,
                cwd=turn.fence.folder,
                env=launch.environment,
                stdin=stdin,
                stderr=stderr,
                locks=supervision.locks,
            ) as process:
                for line in output_lines(process):
                    if line is not None:
                        masked = mask(line.decode(errors="surrogateescape"), keys).encode(errors="surrogateescape")
                        stream.write(masked + b"\n")
                        watchdog.notice(_read_line(agent, masked, turn, transcript))
                    supervision.on_tick()
                    if watchdog.is_over():
                        break
        finally:
            stderr.seek(0)
            complaints = mask(stderr.read(STDERR_BYTES).decode(errors="replace"), keys)
            (record / "stderr.log").write_text(complaints, encoding="utf-8")
    _require_answer(agent, turn, transcript, complaints, process.returncode)
    agent.finish(turn, transcript)
    transcript.refused = [mask(command, keys) for command in dict.fromkeys(transcript.refused)]


def _read_line(agent: Agent, line: bytes, turn: Turn, transcript: Transcript) -> Retry | bool:
    try:
        event = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return False
    if not isinstance(event, dict):
        return False
    try:
        return agent.read_event(event, turn, transcript)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        message = f"{agent.TITLE} sent a {event.get('type')} event that copair cannot read ({error!r}). Update both."
        raise Failure("agent_error", message) from error


def _require_answer(agent: Agent, turn: Turn, transcript: Transcript, complaints: str, exit_code: int) -> None:
    if transcript.finished and not transcript.failure:
        if not transcript.answer.strip():
            raise Failure("bad_reply", f"{agent.TITLE} ended its turn with an empty answer.")
        return
    failure = transcript.failure or agent.read_stderr(complaints, turn)
    if failure is None:
        said = complaints.strip()[-2000:]
        raise Failure("agent_error", f"{agent.TITLE} exited with code {exit_code} and no result. {said}".strip())
    raise failure if type(failure) is not Failure else _with_advice(agent, failure)


def _with_advice(agent: Agent, failure: Failure) -> Failure:
    advice = {
        "signed_out": f" Check its key, or sign in with `{agent.SIGN_IN}`.",
        "too_long": " Give it less to read; for a review, lower the setting review.part_kb.",
    }.get(failure.kind, "")
    return Failure(failure.kind, f"{agent.TITLE}: {failure.message.rstrip('.')}.{advice}", failure.resets_at)


@dataclass
class _Watchdog:
    agent: Agent
    turn: Turn
    transcript: Transcript
    patience: Patience
    started: float = field(default_factory=time.monotonic)
    last_progress: float = field(default_factory=time.monotonic)
    offline_since: float | None = None
    rejections: int = 0
    last_retry: str = ""

    def notice(self, event: Retry | bool) -> None:
        now = time.monotonic()
        if event is True:
            self.last_progress, self.offline_since, self.rejections, self.last_retry = now, None, 0, ""
        if not isinstance(event, Retry):
            return
        self.transcript.activity = f"retrying: {event.message}"
        self.last_retry = f" Its last notice: {event.message}"
        self.rejections += event.cause == "signed_out"
        if self.rejections >= REJECTIONS_BEFORE_GIVING_UP:
            raise _with_advice(self.agent, Failure("signed_out", event.message))
        # Once there is work to lose, an outage is waited out until it counts as a stall.
        if event.cause == "offline" and not self.transcript.model_spoke:
            self.offline_since = self.offline_since or now
            if now - self.offline_since >= self.patience.offline_seconds:
                raise Offline(self.agent.TITLE, event.message)

    def is_over(self) -> bool:
        """True once the agent has had its time to exit after its result."""
        now = time.monotonic()
        if self.transcript.finished:
            return now - self.last_progress > SECONDS_TO_EXIT
        if now - self.started > self.patience.turn_seconds:
            message = f"{self.agent.TITLE} did not finish its turn in {duration(self.patience.turn_seconds)}."
            raise Failure("timeout", f"{message} --timeout SECONDS gives it longer.")
        stall_seconds = self.patience.stall_seconds or STALL_SECONDS[self.turn.speaker.effort]
        if not self.transcript.running and now - self.last_progress > stall_seconds:
            raise Failure(
                "stalled", f"{self.agent.TITLE} made no progress for {duration(stall_seconds)}.{self.last_retry}"
            )
        return False
