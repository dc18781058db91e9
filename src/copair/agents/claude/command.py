"""The command line that puts Claude Code inside a fence."""

import json
from pathlib import Path

from copair.agents.claude.setup import kept_settings
from copair.agents.turn import Fence, Launch, Speaker, Turn
from copair.agents.widening import mcp_servers
from copair.config.model import Effort, Widening
from copair.secrets import SECRET_FILES

READ_TOOLS = ("Read", "Grep", "Glob")


def check_widening(widening: Widening) -> None:
    """Claude Code can honour every option."""


def speaker(executable: str, model: str | None, effort: Effort, chosen: bool) -> Speaker:
    return Speaker("claude", model, effort)  # it resolves its aliases itself, for each provider


def launch(turn: Turn, executable: str, environment: dict[str, str], scratch: Path) -> Launch:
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
    command += _each("--add-dir", [*fence.dependencies, *fence.widening.add_dirs])
    if servers := mcp_servers(fence.widening):
        (scratch / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        command += ["--mcp-config", str(scratch / "mcp.json")]
    command += _each("--allowedTools", _allowed(fence))
    kept = kept_settings()
    if not fence.widening.unrestricted:
        # One key that it does not like makes it drop a whole settings file, so the rules go in flags.
        (scratch / "settings.json").write_text(json.dumps(kept.sign_in))
        command += ["--restricted", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk"]
        command += ["--settings", str(scratch / "settings.json"), "--tools", ",".join(tools(fence))]
        command += _each("--disallowedTools", [*_denied(fence), *kept.denied])
    environment = {
        **environment,
        **kept.environment,
        "CLAUDE_CODE_EFFORT_LEVEL": turn.speaker.effort,  # the user's own value would beat the flag
        "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    }
    # client_composed keeps `@path` and a leading `/command` as plain text.
    message = {"type": "user", "message": {"role": "user", "content": turn.prompt}, "client_composed": True}
    return Launch(command, environment, json.dumps(message).encode() + b"\n")


def tools(fence: Fence) -> list[str]:
    widening = fence.widening
    return [
        *READ_TOOLS,
        *(["Bash"] if widening.allow else []),
        *(["WebFetch"] if widening.network or widening.web_domains else []),
        *(["WebSearch"] if widening.network else []),
    ]


def _allowed(fence: Fence) -> list[str]:
    widening = fence.widening
    return [
        *(rule for command in widening.allow for rule in (f"Bash({command})", f"Bash({command} *)")),
        *(f"WebFetch(domain:{domain})" for domain in widening.web_domains),
        *(["WebFetch", "WebSearch"] if widening.network else []),
        *(f"mcp__{name}" for name in mcp_servers(widening)),
    ]


def _denied(fence: Fence) -> list[str]:
    """A frozen checkout holds no secret files, but the user's own folders may."""
    folders = [*fence.dependencies, *fence.widening.add_dirs]
    return [f"Read(/{_literal(folder)}/**/{pattern})" for folder in folders for pattern in SECRET_FILES]


def _literal(path: str) -> str:
    """A pattern for this path. What would be syntax in a rule is matched by a wildcard."""
    return "".join("?" if character in "()[]*\\," else character for character in path)


def _each(flag: str, values: list[str]) -> list[str]:
    return [flag, *values] if values else []
