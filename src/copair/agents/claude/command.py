"""The command line that puts Claude Code inside a fence."""

import json

from copair.agents.claude import rules, user_files
from copair.agents.claude.setup import GATEWAY_KEY, UserSettings, user_settings
from copair.agents.mcp import OWN_SERVER, mcp_servers
from copair.agents.turn import Fence, Json, Launch, ModelChoice, Scratch, ToolConnection, Turn
from copair.config.model import ExtraPermissions

# A model that calls the shell it was trained on reaches `run`, whose argument has the same name.
_SHELL_ALIAS = {
    "type": "control_request",
    "request_id": "aliases",
    "request": {"subtype": "initialize", "toolAliases": {"Bash": f"mcp__{OWN_SERVER}__run"}},
}


def check_permissions(permissions: ExtraPermissions) -> None:
    """Refuse nothing, since Claude Code can honour every option."""


def launch(turn: Turn, executable: str, environment: dict[str, str], scratch: Scratch) -> Launch:
    fence = turn.fence
    command = [executable, "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    # Claude Code 2.1.358 would reuse the first system prompt, which names a folder that a resumed turn may not share.
    command += ["--effort", turn.model_choice.effort, "--system-prompt-snapshot", "off"]
    if turn.model_choice.model:
        command.append(f"--model={turn.model_choice.model}")
    if turn.thread:
        command += ["--resume", turn.thread.id]
    if turn.schema:
        command += ["--json-schema", json.dumps(turn.schema)]
    command += _each("--add-dir", fence.read_only)
    servers = mcp_servers(fence.permissions)
    if fence.inherits_mcp:
        servers = user_files.mcp_servers(turn.project, scratch.folder_for_servers()) | servers
    if scratch.server:
        servers[OWN_SERVER] = _own_server(scratch.server)
    if servers:
        (scratch.private / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        command += ["--mcp-config", str(scratch.private / "mcp.json")]
    command += _each("--allowedTools", rules.allowed(fence, servers))
    settings = user_settings()
    if not fence.permissions.unrestricted:
        command += _fence_flags(fence, settings, scratch)
    environment = {
        **environment,
        **settings.environment,
        "CLAUDE_CODE_EFFORT_LEVEL": turn.model_choice.effort,  # in 2.1.358, the user's own value beats the flag
        "CLAUDE_CODE_TMPDIR": str(scratch.temporary),
        "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "MAX_MCP_OUTPUT_TOKENS": "50000",  # in 2.1.358, a lower value of the user's turns output into a file
    }
    api_key_billed = None  # for any key but a gateway's, the events tell
    if settings.variable(GATEWAY_KEY):
        api_key_billed = True
    stdin = _stdin(turn.prompt, scratch.server)
    return Launch(command, environment, stdin, api_key_billed=api_key_billed, billed_as=settings.cloud)


def interactive(executable: str, model_choice: ModelChoice, thread_id: str) -> list[str]:
    return [executable, "--resume", thread_id, "--effort", model_choice.effort]


def _fence_flags(fence: Fence, settings: UserSettings, scratch: Scratch) -> list[str]:
    # One invalid key makes Claude Code 2.1.358 drop a whole settings file, so the rules go in flags.
    settings_file = scratch.private / "settings.json"
    settings_file.write_text(json.dumps(settings.sign_in))
    flags = ["--restricted", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk"]
    flags += ["--settings", str(settings_file), "--tools", ",".join(rules.tools(fence))]
    flags += _each("--disallowedTools", [*rules.denied(fence), *settings.denied])
    return flags


def _own_server(server: ToolConnection) -> Json:
    program, *arguments = server.command
    return {"command": program, "args": arguments, "alwaysLoad": True, "timeout": server.seconds * 1000}


def _stdin(prompt: str, server: ToolConnection | None) -> bytes:
    messages: list[Json] = []
    if server and "run" in server.tools:
        messages.append(_SHELL_ALIAS)
    # In Claude Code 2.1.358, client_composed keeps `@path` and a leading `/command` as plain text.
    messages.append({"type": "user", "message": {"role": "user", "content": prompt}, "client_composed": True})
    return "".join(f"{json.dumps(message)}\n" for message in messages).encode()


def _each(flag: str, values: list[str]) -> list[str]:
    if not values:
        return []
    return [flag, *values]
