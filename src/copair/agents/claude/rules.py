"""Which of Claude Code's tools a fence offers, and its permission rules."""

import re
from collections.abc import Iterable

from copair.agents.turn import Fence
from copair.base.secrets import SECRET_FILES

READ_TOOLS = ("Read", "Grep", "Glob")
WEB_TOOLS = ("WebFetch", "WebSearch")
_RULE_SYNTAX = re.compile(r"[()\[\]*\\,]")


def tools(fence: Fence) -> list[str]:
    """Return the built-in tools that Claude Code keeps. Its shell is never among them."""
    if fence.kind == "web":
        return list(WEB_TOOLS)
    names = list(READ_TOOLS)
    if fence.may_edit:
        names += ["Edit", "Write"]
    if fence.permissions.network:
        names += WEB_TOOLS
    elif fence.permissions.web_domains:
        names.append("WebFetch")
    return names


def allowed(fence: Fence, servers: Iterable[str]) -> list[str]:
    """Return the rules for what it may do without asking."""
    rules = [f"mcp__{name}" for name in servers]
    rules += [f"WebFetch(domain:{domain})" for domain in fence.permissions.web_domains]
    if fence.may_edit:
        rules.append("Edit(./**)")
    if fence.permissions.network or fence.kind == "web":
        rules += WEB_TOOLS
    if fence.permissions.unrestricted:
        for command in fence.permissions.allow:
            rules += [f"Bash({command})", f"Bash({command} *)"]
    return rules


def denied(fence: Fence) -> list[str]:
    """Return the rules that keep its file tools from secret files and from what a writer may not change."""
    unreadable = [f"{_pattern(folder)}/**/{name}" for folder in fence.read_only for name in SECRET_FILES]
    unreadable += map(_pattern, fence.deny_read)
    if fence.kind == "write":
        unreadable.append(f"{_pattern(str(fence.folder))}/.git/**")  # a remote's address can hold a token
    rules = [f"Read({pattern})" for pattern in unreadable]
    rules += [f"Edit({_pattern(path)})" for path in fence.deny_write]
    return rules


def _pattern(path: str) -> str:
    """Return the pattern for an absolute path. A character that would be syntax in a rule is matched by a wildcard."""
    return "/" + _RULE_SYNTAX.sub("?", path)
