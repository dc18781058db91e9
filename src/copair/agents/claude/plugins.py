"""Claude Code's own plugin commands. A plugin and its marketplace share one name."""

import json
from pathlib import Path

from copair.agents.installed import run_cli


def invocation(plugin: str, skill: str) -> str:
    return f"/{plugin}:{skill}"


def register(executable: str, marketplace: Path, plugin: str) -> None:
    run_cli(executable, "plugin", "marketplace", "add", str(marketplace))
    run_cli(executable, "plugin", "install", f"{plugin}@{plugin}", "--json")


def unregister(executable: str, plugin: str) -> None:
    if _listed(executable, plugin) is not None:
        run_cli(executable, "plugin", "uninstall", f"{plugin}@{plugin}", "--json")
    if any(
        entry["name"] == plugin for entry in json.loads(run_cli(executable, "plugin", "marketplace", "list", "--json"))
    ):
        run_cli(executable, "plugin", "marketplace", "remove", plugin)


def is_enabled(executable: str, plugin: str) -> bool:
    return bool(_listed(executable, plugin))


def untrusted_hooks(executable: str, plugin: str) -> list[str]:
    """To install a plugin in Claude Code is to trust its hooks."""
    return []


def _listed(executable: str, plugin: str) -> bool | None:
    """Whether it is enabled, or None if it is not installed."""
    entries = json.loads(run_cli(executable, "plugin", "list", "--json"))
    return next((bool(entry["enabled"]) for entry in entries if entry["id"] == f"{plugin}@{plugin}"), None)
