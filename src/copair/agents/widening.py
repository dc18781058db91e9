"""The options that widen a fence: checked, merged with the user's settings, and put into words."""

import re
from pathlib import Path

from copair.agents.mcp import mcp_servers
from copair.config.layers import named_path
from copair.config.model import Widening
from copair.errors import Refused


def combined(settings: Widening, flags: Widening) -> Widening:
    """Both together, with absolute paths."""
    for domain in (domains := [*settings.web_domains, *flags.web_domains]):
        if not re.fullmatch(r"(\*\.)?[\w-]+(\.[\w-]+)*", domain):
            raise Refused(f"--web-domain takes a host name such as docs.python.org, not {domain!r}.")
    for command in (commands := [*settings.allow, *flags.allow]):
        if not command.strip() or re.search(r"[()\n]", command):
            raise Refused(f"--allow takes the first words of a command, without parentheses, not {command!r}.")
    widening = Widening(
        add_dirs=list(dict.fromkeys(map(_narrow_folder, (*settings.add_dirs, *flags.add_dirs)))),
        web_domains=domains,
        mcp_configs=[str(named_path(path)) for path in (*settings.mcp_configs, *flags.mcp_configs)],
        allow=commands,
        network=settings.network or flags.network,
        unrestricted=settings.unrestricted or flags.unrestricted,
    )
    mcp_servers(widening)  # so that a mistake is refused before the job starts
    return widening


def may_write(widening: Widening) -> bool:
    """Whether something could now change the folder that the agent works in."""
    return bool(widening.unrestricted or widening.allow or widening.mcp_configs)


def as_flags(widening: Widening) -> list[str]:
    return [
        *(f"--add-dir {path}" for path in widening.add_dirs),
        *(f"--web-domain {domain}" for domain in widening.web_domains),
        *(f"--mcp-config {path}" for path in widening.mcp_configs),
        *(f"--allow {command}" for command in widening.allow),
        *(["--network"] if widening.network else []),
        *(["--unrestricted"] if widening.unrestricted else []),
    ]


def _narrow_folder(path: str) -> str:
    folder = named_path(path)
    if not folder.is_dir():
        raise Refused(f"--add-dir {path}: there is no such folder.")
    if Path.home().resolve().is_relative_to(folder):
        raise Refused(f"--add-dir {path} would open your whole home folder. Name a narrower one.")
    return str(folder)
