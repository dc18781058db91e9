"""The command line that puts Codex inside a fence. A resumed turn forgets most options, so each passes them all."""

import json

from copair.agents.codex import profile, setup
from copair.agents.codex.servers import given_servers
from copair.agents.mcp import OWN_SERVER
from copair.agents.turn import Fence, Json, Launch, ModelChoice, Scratch, ToolConnection, Turn
from copair.base.errors import Failure, Refused
from copair.config.model import ExtraPermissions
from copair.sandbox import backend

MAX_PROMPT_CHARACTERS = 1_048_576
DISABLED_FEATURES = (
    *("shell_tool", "shell_snapshot", "plugins", "apps", "hooks", "memories", "goals", "image_generation"),
)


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
        "model_reasoning_effort": turn.model_choice.effort,
        "mcp_servers": servers,
    }
    if fence.kind == "web":
        config["web_search"] = "live"
    if not fence.permissions.unrestricted:
        disabled = list(DISABLED_FEATURES)
        if fence.kind == "web" or backend.problem():  # without a sandbox, nothing would hold it to the folder
            disabled.append("view_image")
        command += ["--ignore-rules", *(part for feature in disabled for part in ("--disable", feature))]
        config |= _fence_config(fence, executable)
        if scratch.server:
            servers[OWN_SERVER] = _own_server(scratch.server)
        config["mcp_servers"] = {name: {"enabled": False} for name in setup.configured("mcp_servers")} | servers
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
    provider_keys = (environment.get(name, "") for name in setup.key_variables())
    return Launch(
        [*command, "-"],
        environment | server_variables,
        turn.prompt.encode(),
        bool(status.api_key) if status.usable else None,
        keys=tuple(key for key in provider_keys if len(key) >= 8),
    )


def interactive(executable: str, model_choice: ModelChoice, thread_id: str) -> list[str]:
    model = [f"--model={model_choice.model}"] if model_choice.model else []
    config = {"model_reasoning_effort": model_choice.effort, **setup.own_permissions()}
    return [executable, "resume", "--cd", ".", *model, *_config_flags(config), thread_id]


def _config_flags(config: Json) -> list[str]:
    return [part for key, value in config.items() for part in ("-c", f"{key}={_toml(value)}")]


def _fence_config(fence: Fence, executable: str) -> Json:
    return {
        # Adding --sandbox would silently discard this profile.
        "default_permissions": "copair",
        "permissions.copair": profile.for_fence(fence, executable),
        "include_permissions_instructions": False,  # they describe the profile, which `run` is not held to
        "projects": {str(fence.folder): {"trust_level": "untrusted"}},
        "project_root_markers": [],
        "project_doc_max_bytes": 0,
        "skills.include_instructions": False,
        "skills.config": [{"path": path, "enabled": False} for path in setup.skill_files(fence.folder)],
        "agents.enabled": False,
        "notify": [],
        "web_search": "live" if fence.permissions.network or fence.kind == "web" else "disabled",
        "features.mcp_connection_sharing": False,  # else Codex 0.177 lingers for 2 s after each turn
        "features.code_mode_only_strict_3p_tools": False,  # else `run` would be hidden behind a tool search
        "shell_environment_policy.inherit": "none",  # in case an administrator has pinned its own shell on
    }


def _own_server(server: ToolConnection) -> Json:
    return {
        "command": server.command[0],
        "args": server.command[1:],
        "enabled": True,
        "required": True,
        "default_tools_approval_mode": "approve",
        # Inside its `exec` tool, a command would be cancelled if the model answered after 30 s of waiting.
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
