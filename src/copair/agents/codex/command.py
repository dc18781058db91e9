"""The command line that puts Codex inside a fence. A resumed turn forgets most options, so each passes them all."""

import json
from pathlib import Path

from copair.agents.codex import permissions, setup
from copair.agents.codex.servers import given_servers
from copair.agents.turn import Fence, Json, Launch, Scratch, Speaker, Turn
from copair.config.model import Widening
from copair.errors import Failure, Refused
from copair.secrets import is_secret_variable

MAX_PROMPT_CHARACTERS = 1_048_576
# shell_snapshot would hand commands whatever the user's shell profile exports.
DISABLED_FEATURES = ("plugins", "apps", "hooks", "memories", "goals", "image_generation", "shell_snapshot")


def check_widening(widening: Widening) -> None:
    if widening.web_domains and not (widening.network or widening.unrestricted):
        raise Refused("Codex cannot be held to certain web domains. Use --network, or give the work to Claude Code.")
    given_servers(widening)


def launch(turn: Turn, executable: str, environment: dict[str, str], scratch: Scratch) -> Launch:
    if len(turn.prompt) > MAX_PROMPT_CHARACTERS:
        raise Failure("too_long", f"Codex takes at most {MAX_PROMPT_CHARACTERS:,} characters in a prompt.")
    fence = turn.fence
    command = [executable, "exec", "--json", "--skip-git-repo-check", "--cd", str(fence.folder)]
    servers, server_variables = given_servers(fence.widening)
    config: Json = {"approval_policy": "never", "model_reasoning_effort": turn.speaker.effort, "mcp_servers": servers}
    if fence.kind == "web":
        config["web_search"] = "live"
    if not fence.widening.unrestricted:
        disabled = (*DISABLED_FEATURES, *(("shell_tool", "view_image") if fence.kind == "web" else ()))
        command += ["--ignore-rules", *(part for feature in disabled for part in ("--disable", feature))]
        secret = [*filter(is_secret_variable, environment), *sorted(server_variables.keys() - environment.keys())]
        config |= _fence_config(fence, executable, secret, scratch.temporary)
        config["mcp_servers"] = {name: {"enabled": False} for name in setup.configured("mcp_servers")} | servers
    elif turn.thread:
        config |= setup.own_permissions()
    command += _config_flags(config)
    if turn.speaker.model:
        command.append(f"--model={turn.speaker.model}")
    if turn.schema:
        (scratch.private / "schema.json").write_text(json.dumps(turn.schema))
        command += ["--output-schema", str(scratch.private / "schema.json")]
    if turn.thread:
        command += ["resume", turn.thread.id]
    status = setup.sign_in_status(executable)
    provider_keys = (environment.get(name, "") for name in setup.provider_key_variables())
    return Launch(
        [*command, "-"],
        environment | server_variables,
        turn.prompt.encode(),
        bool(status.api_key) if status.usable else None,
        keys=tuple(key for key in provider_keys if len(key) >= 8),
    )


def interactive(executable: str, speaker: Speaker, thread_id: str) -> list[str]:
    model = [f"--model={speaker.model}"] if speaker.model else []
    config = {"model_reasoning_effort": speaker.effort, **setup.own_permissions()}
    return [executable, "resume", "--cd", ".", *model, *_config_flags(config), thread_id]


def sandboxed_command(executable: str, fence: Fence, temporary: Path) -> list[str]:
    """The start of a command line that runs anything inside the fence. It needs no model and no sign-in."""
    config = {"permissions.copair": permissions.profile(fence, executable, temporary), **_untrusted(fence.folder)}
    return [executable, "sandbox", *_config_flags(config), "-P", "copair", "--cd", str(fence.folder), "--"]


def _untrusted(folder: Path) -> Json:
    return {"projects": {str(folder): {"trust_level": "untrusted"}}, "project_root_markers": []}


def _config_flags(config: Json) -> list[str]:
    return [part for key, value in config.items() for part in ("-c", f"{key}={_toml(value)}")]


def _fence_config(fence: Fence, executable: str, secret_variables: list[str], temporary: Path) -> Json:
    return {
        # Adding --sandbox would silently discard this profile.
        "default_permissions": "copair",
        "permissions.copair": permissions.profile(fence, executable, temporary),
        **_untrusted(fence.folder),
        "project_doc_max_bytes": 0,
        "skills.include_instructions": False,
        "skills.config": [{"path": path, "enabled": False} for path in setup.skill_files(fence.folder)],
        "agents.enabled": False,
        "notify": [],
        "web_search": "live" if fence.widening.network or fence.kind == "web" else "disabled",
        "allow_login_shell": False,
        # A writer's tools need their variables, such as JAVA_HOME. A reader needs none.
        "shell_environment_policy.inherit": "all" if fence.kind == "write" else "core",
        "shell_environment_policy.exclude": [*secret_variables, *setup.provider_key_variables()],
        "shell_environment_policy.set": {"TMPDIR": str(temporary)},
    }


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
