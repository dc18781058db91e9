"""The command line that puts Codex inside a fence. A resumed turn forgets most options, so each passes them all."""

import json

from copair.agents.codex import setup, user_files
from copair.agents.codex.fence import fence_config, fence_flags
from copair.agents.codex.servers import given_servers
from copair.agents.mcp import OWN_SERVER
from copair.agents.turn import Fence, Json, Launch, ModelChoice, Scratch, ToolConnection, Turn
from copair.base.errors import Failure, Refused
from copair.config.model import ExtraPermissions

MAX_PROMPT_CHARACTERS = 1_048_576
MIN_KEY_CHARACTERS = 8  # masking a shorter value would also mask ordinary text


def check_permissions(permissions: ExtraPermissions) -> None:
    if permissions.web_domains and not (permissions.network or permissions.unrestricted):
        raise Refused("Codex cannot be held to certain web domains. Use --network, or give the work to Claude Code.")
    given_servers(permissions)


def launch(turn: Turn, executable: str, environment: dict[str, str], scratch: Scratch) -> Launch:
    if len(turn.prompt) > MAX_PROMPT_CHARACTERS:
        raise Failure("too_long", f"Codex takes at most {MAX_PROMPT_CHARACTERS:,} characters in a prompt.")
    fence = turn.fence
    command = [executable, "exec", "--json", "--skip-git-repo-check", "--cd", str(fence.folder)]
    servers, server_variables = given_servers(fence.permissions)
    config: Json = {
        "approval_policy": "never",
        **_model_config(turn.model_choice),
        "mcp_servers": servers,
    }
    if fence.kind == "web":
        config["web_search"] = "live"
    if not fence.permissions.unrestricted:
        command += fence_flags(fence)
        config |= fence_config(fence, executable)
        if scratch.server:
            servers[OWN_SERVER] = _own_server(scratch.server)
        config["mcp_servers"] = _users_servers(fence, scratch) | servers
    elif turn.thread:
        config |= setup.own_permissions()
    command += _config_flags(config)
    if turn.model_choice.model:
        command.append(f"--model={turn.model_choice.model}")
    if turn.schema:
        (scratch.private / "schema.json").write_text(json.dumps(turn.schema))
        command += ["--output-schema", str(scratch.private / "schema.json")]
    if turn.thread:
        command += ["resume", turn.thread.id]
    status = setup.sign_in_status(executable)
    api_key_billed = None
    if status.usable:
        api_key_billed = bool(status.api_key)
    provider_keys = (environment.get(name, "") for name in setup.key_variables())
    return Launch(
        command=[*command, "-"],
        environment=environment | server_variables,
        stdin=turn.prompt.encode(),
        api_key_billed=api_key_billed,
        keys=tuple(key for key in provider_keys if len(key) >= MIN_KEY_CHARACTERS),
    )


def interactive(executable: str, model_choice: ModelChoice, thread_id: str) -> list[str]:
    command = [executable, "resume", "--cd", "."]
    if model_choice.model:
        command.append(f"--model={model_choice.model}")
    command += _config_flags({"model_reasoning_effort": model_choice.effort, **setup.own_permissions()})
    return [*command, thread_id]


def _model_config(model_choice: ModelChoice) -> Json:
    config: Json = {"model_reasoning_effort": model_choice.effort}
    if model_choice.context_tokens:
        config["model_context_window"] = model_choice.context_tokens
    return config


def _config_flags(config: Json) -> list[str]:
    flags = []
    for key, value in config.items():
        flags += ["-c", f"{key}={_toml(value)}"]
    return flags


def _users_servers(fence: Fence, scratch: Scratch) -> Json:
    if fence.inherits_mcp:
        return user_files.mcp_overrides(scratch.folder_for_servers())
    return {name: {"enabled": False} for name in setup.configured("mcp_servers")}


def _own_server(server: ToolConnection) -> Json:
    return {
        "command": server.command[0],
        "args": server.command[1:],
        "enabled": True,
        "required": True,
        "default_tools_approval_mode": "approve",
        # Inside Codex 0.177's `exec` tool, a command is cancelled if the model answers after 30 s of waiting.
        "omit_tools_from": ["deferred", "code_mode"],
        "supports_parallel_tool_calls": True,
        "startup_timeout_sec": 30,
        "tool_timeout_sec": server.seconds,
    }


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
