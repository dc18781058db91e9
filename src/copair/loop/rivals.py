"""Other Stop hooks that drive the same law, which would continue the session twice."""

import json
import re
from contextlib import suppress
from pathlib import Path

from copair.agents import roster
from copair.errors import Refused
from copair.laws.law import SUFFIX, Law
from copair.text import one_line, read_text


def warnings(law: Law) -> list[str]:
    root, stem = law.path.parent.parent, law.path.name.removesuffix(SUFFIX)
    found = [f"its front matter names the driver {law.driver}"] if law.driver not in (None, "copair") else []
    files = (root / ".claude/settings.json", root / ".claude/settings.local.json", root / ".codex/hooks.json")
    for file in (*files, roster.agent("claude").home() / "settings.json", roster.agent("codex").home() / "hooks.json"):
        with suppress(OSError, ValueError, AttributeError, TypeError, KeyError, RecursionError):
            settings = json.loads(_text_if_any(file))
            plugins = [
                name for name, on in settings.get("enabledPlugins", {}).items() if on and name.partition("@")[0] == stem
            ]
            commands = [
                hook.get("command", "")
                for group in settings.get("hooks", {}).get("Stop", [])
                for hook in group["hooks"]
            ]
            found += [
                f"`{one_line(rival, 80)}` in {file}"
                for rival in (*plugins, *(c for c in commands if _drives(c, root, stem)))
            ]
    return [f"Another Stop hook seems to drive this law too: {rival}. Turn one of them off." for rival in found]


def _text_if_any(file: Path) -> str:
    with suppress(OSError, Refused):
        return read_text(file)
    return ""


def _drives(command: str, root: Path, stem: str) -> bool:
    """The command, or a script that it names, mentions this law or all laws. The script is only read."""
    words = re.findall(r"[\w./-]+", re.sub(r"""["']?\$\{?\w+\}?["']?/""", "", command))
    texts = [command, *(_text_if_any(root / word) for word in words)]
    return "copair-hook" not in command and any(
        stem in text or re.search(r"\*[-\w*]*\.local\.md", text) for text in texts
    )
