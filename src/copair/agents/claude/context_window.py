"""Asks Claude Code how many tokens a model can hold. It has no catalog, but answers this without calling a model."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from copair.agents import drivers
from copair.agents.claude.setup import user_settings
from copair.base.errors import Failure
from copair.base.process.command import run

_QUESTION = {"type": "control_request", "request_id": "window", "request": {"subtype": "get_context_usage"}}


class _ContextUsage(msgspec.Struct, rename="camel"):
    max_tokens: int
    autocompact_source: str = ""


def largest_window(executable: str, model: str | None) -> int | None:
    """Return the model's context window in tokens, or None if Claude Code does not know it."""
    try:
        output = _ask(executable, model)
    except Failure:
        return None
    for line in output.splitlines():
        with suppress(ValueError, LookupError, TypeError):  # any other event
            usage = msgspec.convert(json.loads(line)["response"]["response"], _ContextUsage)
            if usage.autocompact_source != "unknown-model":  # for which it guesses a million
                return usage.max_tokens
    return None


def _ask(executable: str, model: str | None) -> bytes:
    """Ask with the settings that a fenced turn gets, since those can map an alias or limit the window."""
    settings = user_settings()
    command = [executable, "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    command += ["--restricted", "--strict-mcp-config", "--no-session-persistence"]
    if model:
        command.append(f"--model={model}")
    with tempfile.TemporaryDirectory(prefix="copair-") as scratch:
        settings_file = Path(scratch, "settings.json")
        settings_file.write_text(json.dumps(settings.sign_in))
        return run(
            [*command, "--settings", str(settings_file)],
            env=drivers.base_environment() | settings.environment,
            cwd=Path("/"),
            stdin=f"{json.dumps(_QUESTION)}\n".encode(),
            timeout=30,
        )
