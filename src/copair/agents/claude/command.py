"""The command line that puts Claude Code inside a fence."""

import json

from copair.agents.claude import rules
from copair.agents.claude.setup import GATEWAY_KEY, kept_settings
from copair.agents.mcp import OWN_SERVER, mcp_servers
from copair.agents.turn import Launch, ModelChoice, Scratch, Turn
from copair.config.model import ExtraPermissions

# A model that calls the shell it was trained on reaches `run`, whose argument has the same name.
_SHELL_ALIAS = {
    "type": "control_request",
    "request_id": "aliases",
    "request": {"subtype": "initialize", "toolAliases": {"Bash": f"mcp__{OWN_SERVER}__run"}},
}


def check_permissions(permissions: ExtraPermissions) -> None:
    """Claude Code can honour every option."""


def launch(turn: Turn, executable: str, environment: dict[str, str], scratch: Scratch) -> Launch:
    fence = turn.fence
    command = [executable, "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    # The first system prompt names the folder, which a resumed turn may not share.
    command += ["--effort", turn.model_choice.effort, "--system-prompt-snapshot", "off"]
    if turn.model_choice.model:
        command.append(f"--model={turn.model_choice.model}")
    if turn.thread:
        command += ["--resume", turn.thread.id]
    if turn.schema:
        command += ["--json-schema", json.dumps(turn.schema)]
    command += _each("--add-dir", fence.read_only)
    servers = mcp_servers(fence.permissions)
    if own := scratch.server:
        program, *arguments = own.command
        servers[OWN_SERVER] = {"command": program, "args": arguments, "alwaysLoad": True, "timeout": own.seconds * 1000}
    if servers:
        (scratch.private / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        command += ["--mcp-config", str(scratch.private / "mcp.json")]
    command += _each("--allowedTools", rules.allowed(fence, servers))
    kept = kept_settings()
    if not fence.permissions.unrestricted:
        # One key that it does not like makes it drop a whole settings file, so the rules go in flags.
        (scratch.private / "settings.json").write_text(json.dumps(kept.sign_in))
        command += ["--restricted", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk"]
        command += ["--settings", str(scratch.private / "settings.json"), "--tools", ",".join(rules.tools(fence))]
        command += _each("--disallowedTools", [*rules.denied(fence), *kept.denied])
    environment = {
        **environment,
        **kept.environment,
        "CLAUDE_CODE_EFFORT_LEVEL": turn.model_choice.effort,  # the user's own value would beat the flag
        "CLAUDE_CODE_TMPDIR": str(scratch.temporary),
        "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "MAX_MCP_OUTPUT_TOKENS": "50000",  # a lower value of the user's would turn output into a file
    }
    # client_composed keeps `@path` and a leading `/command` as plain text.
    message = {"type": "user", "message": {"role": "user", "content": turn.prompt}, "client_composed": True}
    billed = True if kept.variable(GATEWAY_KEY) else None  # of any other key, its events tell
    lines = [_SHELL_ALIAS, message] if own and "run" in own.tools else [message]
    return Launch(command, environment, "".join(f"{json.dumps(line)}\n" for line in lines).encode(), billed)


def interactive(executable: str, model_choice: ModelChoice, thread_id: str) -> list[str]:
    return [executable, "--resume", thread_id, "--effort", model_choice.effort]


def _each(flag: str, values: list[str]) -> list[str]:
    return [flag, *values] if values else []
