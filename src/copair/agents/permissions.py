"""Checks the options that give an agent extra permissions, and merges them with the user's settings."""

import re
from pathlib import Path

from msgspec.structs import replace

from copair.agents.mcp import mcp_servers
from copair.base.errors import Refused
from copair.config.layers import resolve_user_path
from copair.config.model import ExtraPermissions


def combined(settings: ExtraPermissions, flags: ExtraPermissions) -> ExtraPermissions:
    """Return the permissions of the settings and the flags together, with absolute paths."""
    domains = [*settings.web_domains, *flags.web_domains]
    commands = [*settings.allow, *flags.allow]
    for domain in domains:
        if not re.fullmatch(r"(\*\.)?[\w-]+(\.[\w-]+)*", domain):
            raise Refused(f"--web-domain takes a host name such as docs.python.org, not {domain!r}.")
    for command in commands:
        if not command.strip() or re.search(r"[()\n]", command):
            raise Refused(f"--allow takes the first words of a command, without parentheses, not {command!r}.")
    permissions = ExtraPermissions(
        add_dirs=list(dict.fromkeys(map(_narrow_folder, (*settings.add_dirs, *flags.add_dirs)))),
        web_domains=domains,
        mcp_configs=[str(resolve_user_path(path)) for path in (*settings.mcp_configs, *flags.mcp_configs)],
        allow=commands,
        network=settings.network or flags.network,
        unrestricted=settings.unrestricted or flags.unrestricted,
        inherit_skills=settings.inherit_skills,
        inherit_subagents=settings.inherit_subagents,
        inherit_mcp=settings.inherit_mcp or flags.inherit_mcp,
    )
    mcp_servers(permissions)  # so that a mistake is refused before the job starts
    return permissions


def without_inherited(permissions: ExtraPermissions) -> ExtraPermissions:
    """Return the permissions without those that are only for a writer."""
    return replace(permissions, inherit_skills=False, inherit_subagents=False, inherit_mcp=False)


def may_write(permissions: ExtraPermissions) -> bool:
    """Tell whether these permissions let something change the folder that the agent works in."""
    return bool(permissions.unrestricted or permissions.allow or permissions.mcp_configs)


def as_flags(permissions: ExtraPermissions) -> list[str]:
    flags = [f"--add-dir {path}" for path in permissions.add_dirs]
    flags += [f"--web-domain {domain}" for domain in permissions.web_domains]
    flags += [f"--mcp-config {path}" for path in permissions.mcp_configs]
    flags += [f"--allow {command}" for command in permissions.allow]
    if permissions.network:
        flags.append("--network")
    if permissions.unrestricted:
        flags.append("--unrestricted")
    if permissions.inherit_mcp:
        flags.append("--inherit-mcp")
    if permissions.inherit_skills:
        flags.append("fence.inherit_skills")
    if permissions.inherit_subagents:
        flags.append("fence.inherit_subagents")
    return flags


def _narrow_folder(path: str) -> str:
    folder = resolve_user_path(path)
    if not folder.is_dir():
        raise Refused(f"--add-dir {path}: there is no such folder.")
    if Path.home().resolve().is_relative_to(folder):
        raise Refused(f"--add-dir {path} would open your whole home folder. Name a narrower one.")
    return str(folder)
