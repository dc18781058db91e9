"""Which of Claude Code's tools a fence offers, and its permission rules."""

import json
import shlex
import sys
from pathlib import Path

from copair.agents.claude import sandbox
from copair.agents.mcp import mcp_servers
from copair.agents.turn import Fence, Json
from copair.secrets import SECRET_FILES

WEB_TOOLS = ("WebFetch", "WebSearch")


def tools(fence: Fence) -> list[str]:
    widening = fence.widening
    if fence.kind == "web":
        return list(WEB_TOOLS)
    return [
        *("Read", "Grep", "Glob"),
        *(["Edit", "Write"] if fence.kind == "write" else []),
        *(["Bash"] if sandbox.is_used(fence) or widening.allow or fence.commands else []),
        *(["WebFetch"] if widening.network or widening.web_domains else []),
        *(["WebSearch"] if widening.network else []),
    ]


def allowed(fence: Fence) -> list[str]:
    widening = fence.widening
    return [
        *(["Edit(./**)"] if fence.kind == "write" else []),
        *(["Bash"] if sandbox.is_used(fence) else []),
        *(rule for command in widening.allow for rule in (f"Bash({command})", f"Bash({command} *)")),
        *(f"WebFetch(domain:{domain})" for domain in widening.web_domains),
        *(WEB_TOOLS if widening.network or fence.kind == "web" else []),
        *(f"mcp__{name}" for name in mcp_servers(widening)),
    ]


def denied(fence: Fence) -> list[str]:
    """A frozen checkout holds no secret files, but the user's own folders may."""
    secrets = [f"{_pattern(folder)}/**/{name}" for folder in fence.read_only for name in SECRET_FILES]
    secrets += [_pattern(path) for path in fence.hidden if Path(path).is_relative_to(fence.folder)]
    protected = [_pattern(path) for path in fence.protected] if fence.kind == "write" else []
    return [*(f"Read({pattern})" for pattern in secrets), *(f"Edit({pattern})" for pattern in protected)]


def hook_settings(fence: Fence) -> Json:
    """With no sandbox, a hook holds it to the commands that the user named.

    Rules are not enough: it runs what it deems read-only without one, and `grep -r` reads secret files.
    """
    if "Bash" not in tools(fence):
        return {}
    named = json.dumps({"exactly": fence.commands, "arguments": fence.widening.allow})
    check = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("named_commands.py")), named])
    hook = {"type": "command", "command": f"{check} || exit 2"}  # only exit code 2 blocks
    return {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}


def _pattern(path: str) -> str:
    """For an absolute path. What would be syntax in a rule is matched by a wildcard."""
    return "/" + "".join("?" if character in "()[]*\\," else character for character in path)
