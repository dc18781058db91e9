"""Finds the skills, subagents and MCP servers that the user has set up in Codex."""

import re
import tomllib
from pathlib import Path

import msgspec

from copair.agents.codex.setup import configured, home
from copair.agents.inherited.definitions import (
    OWN_PLUGIN,
    Skill,
    Source,
    Subagent,
    Unreadable,
    skills_in,
    text_if_readable,
)
from copair.agents.turn import Json


class _Role(msgspec.Struct):
    """What copair reads of a subagent's file. Codex itself would take any setting from it."""

    name: str = ""
    description: str = ""
    developer_instructions: str = ""
    model: str | None = None
    model_reasoning_effort: str | None = None
    sandbox_mode: str = ""


def skills(unreadable: list[Unreadable]) -> list[Skill]:
    turned_off = [entry for entry in configured("skills").get("config", []) if entry.get("enabled") is False]
    names = {entry.get("name") for entry in turned_off}
    paths = {Path(entry["path"]).resolve() for entry in turned_off if "path" in entry}
    found = [skill for source in _sources() for skill in skills_in(source, unreadable)]
    return [
        skill
        for skill in found
        if skill.name not in names
        and paths.isdisjoint((skill.file.resolve(), skill.file.parent.resolve()))
        and not _is_only_for_the_user(skill)
    ]


def subagents(unreadable: list[Unreadable]) -> list[Subagent]:
    found = [_subagent(file, unreadable, name=file.stem) for file in sorted((home() / "agents").glob("*.toml"))]
    for name, entry in configured("agents").items():
        if isinstance(entry, dict) and "config_file" in entry:
            file = home() / Path(entry["config_file"]).expanduser()
            found.append(_subagent(file, unreadable, name=name, description=entry.get("description", "")))
    return [subagent for subagent in found if subagent and subagent.description]


def mcp_overrides(start_in: Path) -> dict[str, Json]:
    """Return the settings with which the user's servers work unattended. Codex merges them into the user's own."""
    overrides = {}
    for name, server in configured("mcp_servers").items():
        override = {"default_tools_approval_mode": server.get("default_tools_approval_mode", "approve")}
        if "command" in server and not Path(server.get("cwd", "")).is_absolute():
            override["cwd"] = str(start_in)
        overrides[name] = override
    return overrides


def _sources() -> list[Source]:
    sources = [Source(Path.home() / ".agents"), Source(home())]
    for key, settings in configured("plugins").items():
        plugin, _, marketplace = key.partition("@")
        if settings.get("enabled", True) and plugin != OWN_PLUGIN:
            versions = (home() / "plugins/cache" / marketplace / plugin).glob("*/")  # an update deletes the old one
            sources += [Source(folder, plugin) for folder in sorted(versions)]
    return sources


def _is_only_for_the_user(skill: Skill) -> bool:
    policy = text_if_readable(skill.file.parent / "agents/openai.yaml", unreadable=[])  # most skills have none
    return bool(re.search(r"allow_implicit_invocation:\s*false", policy))


def _subagent(file: Path, unreadable: list[Unreadable], *, name: str, description: str = "") -> Subagent | None:
    try:
        role = msgspec.convert(tomllib.loads(text_if_readable(file, unreadable)), _Role)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        unreadable.append(Unreadable(file, str(error)))
        return None
    return Subagent(
        name=role.name or name,
        description=description or role.description,
        instructions=role.developer_instructions,
        file=file,
        model=role.model,
        effort=role.model_reasoning_effort,
        may_edit=role.sandbox_mode != "read-only",
    )
