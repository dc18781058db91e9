"""Reads an agent's output into a transcript, and decides whether that holds an answer."""

import msgspec

from copair.agents import drivers
from copair.agents.json_lines import json_object
from copair.agents.turn import Agent, Retry, Transcript, Turn
from copair.base.errors import Failure

# What an agent may print in one turn that is not an event, or is too long to be read as one.
MAX_NOISE_BYTES = 50_000_000
MAX_NOISE_LINES = 10_000
QUOTED_STDERR_CHARACTERS = 2000


def read_line(line: bytes, turn: Turn, transcript: Transcript) -> Retry | bool:
    """Add a line to the transcript. Return the agent's notice of a retry, or else whether the line shows progress."""
    agent = drivers.agent(turn.model_choice.agent)
    event = json_object(line)
    if event is None:
        note_noise(line, turn, transcript)
        return False
    try:
        return agent.read_event(event, turn, transcript)
    except (msgspec.ValidationError, RecursionError) as error:
        problem = f"{agent.title} sent a {event.get('type')} event that copair cannot read ({error})."
        raise Failure("agent_error", f"{problem} Update copair and {agent.title}.") from error


def require_answer(turn: Turn, transcript: Transcript, stderr_text: str, exit_code: int) -> None:
    """Raise the best available explanation unless the turn ended with an answer."""
    agent = drivers.agent(turn.model_choice.agent)
    if transcript.finished and not transcript.failure:
        if not transcript.thread_id:  # without the first event, its fence has not been confirmed
            raise Failure("agent_error", f"{agent.title} answered without reporting how it had started.")
        if not transcript.answer.strip():
            raise Failure("bad_reply", f"{agent.title} ended its turn without an answer.")
        return
    failure = transcript.failure or agent.read_stderr(stderr_text, turn)
    if failure is None:
        problem = f"{agent.title} exited with code {exit_code} and no result"
        if details := stderr_text.strip()[-QUOTED_STDERR_CHARACTERS:]:
            problem += f": {details.rstrip('.')}"
        raise Failure("agent_error", f"{problem}.")
    if type(failure) is not Failure:  # a subclass already names the agent and what to do
        raise failure
    raise with_advice(agent, failure)


def with_advice(agent: Agent, failure: Failure) -> Failure:
    """Return a failure that an agent reported, with the agent's name before it and the next step after it."""
    advice = {
        "signed_out": f" Check its key, or sign in with `{agent.sign_in_command}`.",
        "too_long": " Give it less to read; for a review, lower the setting review.part_kb, and omit --long-context.",
    }.get(failure.kind, "")
    return Failure(failure.kind, f"{agent.title}: {failure.message.rstrip('.')}.{advice}", failure.resets_at)


def note_noise(line: bytes, turn: Turn, transcript: Transcript) -> None:
    """Count a line that is not an event, and fail if there have been too many."""
    if line.strip() and not transcript.finished:
        transcript.answer = ""  # the line may be a damaged answer, and an earlier message must not pass for that
    transcript.noise_bytes += len(line)
    transcript.noise_lines += 1
    if transcript.noise_bytes > MAX_NOISE_BYTES or transcript.noise_lines > MAX_NOISE_LINES:
        agent = drivers.agent(turn.model_choice.agent)
        limit = f"{MAX_NOISE_BYTES // 10**6} MB or {MAX_NOISE_LINES:,} lines"
        raise Failure("agent_error", f"{agent.title} printed over {limit} that are not events. Run `copair doctor`.")
