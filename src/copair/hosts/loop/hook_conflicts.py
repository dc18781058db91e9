"""Finds other Stop hooks that drive the same law, and so would continue the session twice."""

import json
import re
from contextlib import suppress
from pathlib import Path

from copair.agents import drivers
from copair.base.errors import Refused
from copair.base.text import one_line, read_text
from copair.hosts.loop import law as laws
from copair.hosts.loop.law import Law


def warnings(law: Law) -> list[str]:
    root = laws.root_of(law.path)
    stem = law.path.name.removesuffix(laws.SUFFIX)
    conflicts = []
    if law.driver not in (None, "copair"):
        conflicts.append(f"its front matter names the driver {law.driver}")
    files = (root / ".claude/settings.json", root / ".claude/settings.local.json", root / ".codex/hooks.json")
    for file in (
        *files,
        drivers.agent("claude").home() / "settings.json",
        drivers.agent("codex").home() / "hooks.json",
    ):
        with suppress(OSError, ValueError, AttributeError, TypeError, KeyError, RecursionError):
            conflicts += [f"`{one_line(name, 80)}` in {file}" for name in _conflicts_in(file, root, stem)]
    return [f"Another Stop hook seems to drive this law too: {one}. Turn one of them off." for one in conflicts]


def _conflicts_in(file: Path, root: Path, stem: str) -> list[str]:
    """Return the plugins and Stop commands in a settings file that seem to drive the law."""
    settings = json.loads(_text_if_any(file))
    enabled = [name for name, is_on in settings.get("enabledPlugins", {}).items() if is_on]
    groups = settings.get("hooks", {}).get("Stop", [])
    commands = [hook.get("command", "") for group in groups for hook in group["hooks"]]
    plugins = [name for name in enabled if name.partition("@")[0] == stem]
    return plugins + [command for command in commands if _drives(command, root, stem)]


def _text_if_any(file: Path) -> str:
    with suppress(OSError, Refused):
        return read_text(file)
    return ""


def _drives(command: str, root: Path, stem: str) -> bool:
    """Return whether the command, or a script that it names, mentions this law or all laws. The script is only read."""
    words = re.findall(r"[\w./-]+", re.sub(r"""["']?\$\{?\w+\}?["']?/""", "", command))
    texts = [command, *(_text_if_any(root / word) for word in words)]
    return "copair-hook" not in command and any(
        stem in text or re.search(r"\*[-\w*]*\.local\.md", text) for text in texts
    )
