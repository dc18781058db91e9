"""The command line that puts Claude Code inside a fence."""

import json

from copair.agents.claude import rules, sandbox
from copair.agents.claude.setup import GATEWAY_KEY, kept_settings
from copair.agents.mcp import mcp_servers
from copair.agents.turn import Launch, Scratch, Speaker, Turn
from copair.config.model import Widening

COMMAND_SECONDS = 3600  # its own two minutes are too few for a test suite


def check_widening(widening: Widening) -> None:
    """Claude Code can honour every option."""


def launch(turn: Turn, executable: str, environment: dict[str, str], scratch: Scratch) -> Launch:
    fence = turn.fence
    command = [executable, "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    # The first system prompt names the folder, which a resumed turn may not share.
    command += ["--effort", turn.speaker.effort, "--system-prompt-snapshot", "off"]
    if turn.speaker.model:
        command.append(f"--model={turn.speaker.model}")
    if turn.thread:
        command += ["--resume", turn.thread.id]
    if turn.schema:
        command += ["--json-schema", json.dumps(turn.schema)]
    command += _each("--add-dir", fence.read_only)
    if servers := mcp_servers(fence.widening):
        (scratch.private / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        command += ["--mcp-config", str(scratch.private / "mcp.json")]
    command += _each("--allowedTools", rules.allowed(fence))
    kept = kept_settings()
    if not fence.widening.unrestricted:
        # One key that it does not like makes it drop a whole settings file, so the rules go in flags.
        variables = [*environment, *kept.environment]
        for_commands = sandbox.settings(fence, variables) if sandbox.is_used(fence) else rules.hook_settings(fence)
        (scratch.private / "settings.json").write_text(json.dumps(kept.sign_in | for_commands))
        command += ["--restricted", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk"]
        command += ["--settings", str(scratch.private / "settings.json"), "--tools", ",".join(rules.tools(fence))]
        command += _each("--disallowedTools", [*rules.denied(fence), *kept.denied])
    environment = {
        **environment,
        **kept.environment,
        "CLAUDE_CODE_EFFORT_LEVEL": turn.speaker.effort,  # the user's own value would beat the flag
        "CLAUDE_CODE_TMPDIR": str(scratch.temporary),
        "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "BASH_DEFAULT_TIMEOUT_MS": str(COMMAND_SECONDS * 1000),
        "BASH_MAX_TIMEOUT_MS": str(COMMAND_SECONDS * 1000),
    }
    # client_composed keeps `@path` and a leading `/command` as plain text.
    message = {"type": "user", "message": {"role": "user", "content": turn.prompt}, "client_composed": True}
    billed = True if kept.variable(GATEWAY_KEY) else None  # of any other key, its events tell
    return Launch(command, environment, json.dumps(message).encode() + b"\n", billed)


def interactive(executable: str, speaker: Speaker, thread_id: str) -> list[str]:
    return [executable, "--resume", thread_id, "--effort", speaker.effort]


def _each(flag: str, values: list[str]) -> list[str]:
    return [flag, *values] if values else []
