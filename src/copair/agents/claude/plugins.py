"""Claude Code's own plugin commands. A plugin and its marketplace share one name."""

import json
from pathlib import Path

from copair.agents.installed import run_cli
from copair.agents.turn import Json


def invocation(plugin: str, skill: str) -> str:
    return f"/{plugin}:{skill}"


def register(executable: str, marketplace: Path, plugin: str) -> None:
    run_cli(executable, "plugin", "marketplace", "add", str(marketplace))
    run_cli(executable, "plugin", "install", f"{plugin}@{plugin}")


def unregister(executable: str, plugin: str) -> None:
    if _installed(executable, plugin):
        run_cli(executable, "plugin", "uninstall", f"{plugin}@{plugin}")
    marketplaces = json.loads(run_cli(executable, "plugin", "marketplace", "list", "--json"))
    if any(marketplace["name"] == plugin for marketplace in marketplaces):
        run_cli(executable, "plugin", "marketplace", "remove", plugin)


def is_enabled(executable: str, plugin: str) -> bool:
    entry = _installed(executable, plugin)
    return entry is not None and bool(entry["enabled"])


def untrusted_hooks(executable: str, plugin: str) -> list[str]:
    """Return no hooks, since Claude Code trusts those of every plugin that is installed."""
    return []


def _installed(executable: str, plugin: str) -> Json | None:
    entries = json.loads(run_cli(executable, "plugin", "list", "--json"))
    return next((entry for entry in entries if entry["id"] == f"{plugin}@{plugin}"), None)
