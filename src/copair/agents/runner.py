"""Runs one turn and records it."""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from copair.agents import drivers, installed
from copair.agents.inherited.catalog import catalog_for
from copair.agents.inherited.subagents import SubagentRunner
from copair.agents.stream import note_noise, read_line, require_answer
from copair.agents.tools.server import ToolServer
from copair.agents.tools.toolbox import Toolbox
from copair.agents.turn import Agent, Fence, Scratch, Tick, Transcript, Turn
from copair.agents.watchdog import Watchdog
from copair.base.errors import Failure
from copair.base.process.supervised import MAX_LINE_BYTES, output_lines, supervised
from copair.base.secrets import keys_in, mask
from copair.config.model import Timeouts
from copair.sandbox.shell import own_absolute_paths

MAX_STREAM_BYTES = 1_000_000_000
MAX_STDERR_BYTES = 50_000_000
KEPT_STDERR_BYTES = 1_000_000
# An agent runs outside the sandbox, in the model's folder, so a relative entry in these would load the model's files.
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Supervision:
    job_id: str
    record: Path
    """The folder in which the prompt, the command and the agent's output are kept."""
    timeouts: Timeouts
    around_subagent: Callable[[Transcript], AbstractContextManager[None]]
    """Encloses each subagent's turn, so that it can be refused or counted."""
    on_tick: Tick
    """Called after each event and ten times a second. It stops the turn by raising."""
    locks: Sequence[IO[bytes]] = ()
    seconds_retried: float = 0
    """How much of `timeouts.retry_seconds` the earlier tries at this turn have used."""


def run_turn(turn: Turn, transcript: Transcript, supervision: Supervision) -> None:
    """Run the agent until it has answered, or raise. Either way, `transcript` holds what happened."""
    agent = drivers.agent(turn.model_choice.agent)
    record = supervision.record
    environment = _environment(turn.fence, supervision.job_id)
    catalog = catalog_for(turn)
    transcript.notices += [one.notice for one in catalog.unreadable]
    if turn.thread is None and (offered := catalog.for_prompt()):
        turn = msgspec.structs.replace(turn, prompt=f"{turn.prompt}\n{offered}")
    runner = SubagentRunner(turn, transcript, partial(_run_subagent, supervision))
    toolbox = Toolbox(agent, turn.fence, transcript, catalog=catalog, runner=runner)
    with (
        tempfile.TemporaryDirectory(dir=record, ignore_cleanup_errors=True) as private,
        tempfile.TemporaryDirectory(prefix="copair-", ignore_cleanup_errors=True) as temporary,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stderr,
        (record / "stream.jsonl").open("wb", buffering=0) as stream,
        _guarding_edits(agent, turn.fence, transcript),
        ToolServer(agent, toolbox.tools(), transcript) as server,
    ):
        executable = installed.recent_enough(turn.model_choice.agent)
        scratch = Scratch(Path(private), Path(temporary).resolve(), server.connection)
        launch = agent.launch(turn, executable, environment, scratch)
        keys = [*keys_in(launch.environment), *launch.keys]
        transcript.api_key_billed, transcript.billed_as = launch.api_key_billed, launch.billed_as
        (record / "prompt.md").write_text(mask(turn.prompt, keys), encoding="utf-8")
        (record / "command.json").write_text(mask(json.dumps(launch.command), keys))
        stdin.write(launch.stdin)
        stdin.seek(0)
        watchdog = Watchdog(agent, turn, transcript, supervision.timeouts, supervision.seconds_retried)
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
                    if line and len(line) > MAX_LINE_BYTES:
                        stream.write(b"(a line that was too long to keep)\n")
                        note_noise(line, turn, transcript)
                    elif line is not None:
                        masked = mask(line.decode(errors="surrogateescape"), keys).encode(errors="surrogateescape")
                        stream.write(masked + b"\n")
                        watchdog.notice(read_line(masked, turn, transcript))
                    _refuse_flood(agent, stream, stderr)
                    server.confirm_working()
                    supervision.on_tick()
                    if watchdog.is_over():
                        break
        finally:
            stderr_text = mask(_end_of(stderr), keys)
            (record / "stderr.log").write_text(stderr_text, encoding="utf-8")
    require_answer(turn, transcript, stderr_text, process.returncode)
    server.confirm_working()
    transcript.refused = [mask(command, keys) for command in dict.fromkeys(transcript.refused)]


def _run_subagent(writer: Supervision, turn: Turn, transcript: Transcript, on_tick: Tick) -> None:
    with writer.around_subagent(transcript):
        record = Path(tempfile.mkdtemp(prefix="subagent-", dir=writer.record))
        run_turn(turn, transcript, replace(writer, record=record, on_tick=on_tick))


def _environment(fence: Fence, job_id: str) -> dict[str, str]:
    environment = {
        **drivers.base_environment(),
        "COPAIR_JOB": job_id,
        "PWD": str(fence.folder),
        "GIT_CEILING_DIRECTORIES": str(fence.folder.parent),  # the home folder may be a repository
    }
    if fence.permissions.unrestricted:
        return environment
    for name in _SEARCH_PATHS:
        environment.pop(name, None)
    return environment | own_absolute_paths(_SEARCH_PATHS)


def _end_of(stderr: IO[bytes]) -> str:
    """Return the last part of an agent's stderr, which is where the cause of a failure is."""
    size = stderr.seek(0, os.SEEK_END)
    stderr.seek(max(size - KEPT_STDERR_BYTES, 0))
    return stderr.read(KEPT_STDERR_BYTES).decode(errors="replace")


def _guarding_edits(agent: Agent, fence: Fence, transcript: Transcript) -> AbstractContextManager[None]:
    """Undo new protected names at the end of a turn, if the agent's own edit tool could have made them."""
    if agent.denies_new_paths or fence.permissions.unrestricted or fence.commands is None:
        return nullcontext()
    return fence.commands.guarding(transcript.refused)


def _refuse_flood(agent: Agent, stream: IO[bytes], stderr: IO[bytes]) -> None:
    for name, file, limit in (("stdout", stream, MAX_STREAM_BYTES), ("stderr", stderr, MAX_STDERR_BYTES)):
        if os.fstat(file.fileno()).st_size > limit:
            raise Failure("agent_error", f"{agent.title} wrote over {limit // 10**6:,} MB to {name} in one turn.")
