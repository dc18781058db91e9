"""Finds the skills, subagents and MCP servers that the user has set up in Claude Code."""

import os
import re
import shlex
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from copair.agents.claude.setup import home, user_settings
from copair.agents.inherited.definitions import (
    OWN_PLUGIN,
    Skill,
    Source,
    Subagent,
    Unreadable,
    read_document,
    skills_in,
)
from copair.agents.mcp import OWN_SERVER
from copair.agents.turn import Json
from copair.base.errors import Failure
from copair.base.project import Project

T = TypeVar("T")
_TOOLS_THAT_WRITE = {"Edit", "Write", "Bash"}


class _Settings(Struct, rename="camel"):
    enabled_plugins: dict[str, object] = {}


class _Installation(Struct, rename="camel"):
    install_path: str
    scope: str = "user"


class _InstalledPlugins(Struct):
    plugins: dict[str, list[_Installation]] = {}


class _ProjectState(Struct, rename="camel"):
    mcp_servers: dict[str, Json] = {}
    disabled_mcp_servers: list[str] = []


class _State(Struct, rename="camel"):
    mcp_servers: dict[str, Json] = {}
    projects: dict[str, _ProjectState] = {}


def skills(unreadable: list[Unreadable]) -> list[Skill]:
    denied = set(user_settings().denied)
    found = [skill for source in _sources() for skill in skills_in(source, unreadable)]
    return [skill for skill in found if denied.isdisjoint(("Skill", f"Skill({skill.name})", f"Skill({skill.name} *)"))]


def subagents(unreadable: list[Unreadable]) -> list[Subagent]:
    denied = set(user_settings().denied)
    found = [subagent for source in _sources() for subagent in _subagents_in(source, unreadable)]
    return [one for one in found if denied.isdisjoint(("Agent", "Task", f"Agent({one.name})", f"Task({one.name})"))]


def mcp_servers(project: Project | None, start_in: Path) -> dict[str, Json]:
    """Return the servers of the scopes `user` and `local`, which are not a repository's to set."""
    state = _read(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"), _State)
    servers, disabled = state.mcp_servers, {OWN_SERVER}
    if project:
        for root in (project.main_root, project.root):
            local = state.projects.get(str(root), _ProjectState())
            servers |= local.mcp_servers
            disabled.update(local.disabled_mcp_servers)
    return {name: _started_in(start_in, server) for name, server in servers.items() if name not in disabled}


def _started_in(folder: Path, server: Json) -> Json:
    """Return a server whose programs start in `folder`. Claude Code 2.1.358 has no setting for that."""
    server = dict(server)
    if command := server.get("command"):
        server["command"] = "/bin/sh"
        server["args"] = ["-c", 'cd "$0" && exec "$@"', str(folder), command, *server.get("args", [])]
    if helper := server.get("headersHelper"):
        server["headersHelper"] = f"cd {shlex.quote(str(folder))} || exit; {helper}"
    return server


def _sources() -> list[Source]:
    enabled = _read(home() / "settings.json", _Settings).enabled_plugins
    sources = [Source(home())]
    for key, installations in _read(home() / "plugins/installed_plugins.json", _InstalledPlugins).plugins.items():
        plugin = key.partition("@")[0]
        if enabled.get(key) and plugin != OWN_PLUGIN:
            sources += [Source(Path(one.install_path), plugin) for one in installations if one.scope == "user"]
    return sources


def _subagents_in(source: Source, unreadable: list[Unreadable]) -> list[Subagent]:
    found = []
    for file in sorted((source.folder / "agents").rglob("*.md")):
        fields, body = read_document(file, unreadable)
        if not fields.get("description"):
            continue
        tools = _TOOLS_THAT_WRITE
        if fields.get("tools") and "*" not in _tool_names(fields["tools"]):
            tools = _tool_names(fields["tools"])
        tools = tools - _tool_names(fields.get("disallowedtools", ""))
        model = fields.get("model", "")
        if model.lower() == "inherit":
            model = ""
        subagent = Subagent(
            name=source.qualified(fields.get("name") or file.stem),
            description=fields["description"],
            instructions=body,
            file=file,
            model=model or None,
            effort=fields.get("effort"),
            may_edit=bool(tools & _TOOLS_THAT_WRITE),
        )
        found.append(subagent)
    return found


def _tool_names(text: str) -> set[str]:
    """Return the tools in a list such as `Read, Bash(git diff *)`."""
    return set(re.findall(r"[\w*-]+", re.sub(r"\(.*?\)", "", text)))


def _read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes().strip() or b"{}", type=kind)
    except FileNotFoundError:
        return kind()
    except msgspec.DecodeError as error:
        raise Failure("agent_error", f"Claude Code's file {path} is not valid: {error}.") from error
