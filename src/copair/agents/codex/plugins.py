"""Codex's own plugin commands. A plugin and its marketplace share one name."""

import json
import os
import subprocess
import time
from pathlib import Path

from copair import __version__
from copair.agents import drivers
from copair.agents.codex.setup import configured, home
from copair.agents.installed import run_cli
from copair.agents.json_lines import json_object
from copair.agents.turn import Json
from copair.base.errors import Failure
from copair.base.process.supervised import output_lines, supervised

SECONDS_TO_ANSWER = 15


def invocation(plugin: str, skill: str) -> str:
    return f"${plugin}:{skill}"


def register(executable: str, marketplace: Path, plugin: str) -> None:
    home().mkdir(parents=True, exist_ok=True)
    registered_source = configured("marketplaces").get(plugin, {}).get("source", str(marketplace))
    if registered_source != str(marketplace.resolve()):
        _remove_marketplace(executable, plugin)
    run_cli(executable, "plugin", "marketplace", "add", str(marketplace))
    run_cli(executable, "plugin", "add", f"{plugin}@{plugin}")


def unregister(executable: str, plugin: str) -> None:
    _rule_file(plugin).unlink(missing_ok=True)
    if f"{plugin}@{plugin}" in configured("plugins"):
        run_cli(executable, "plugin", "remove", f"{plugin}@{plugin}")
    _remove_marketplace(executable, plugin)


def is_enabled(executable: str, plugin: str) -> bool:
    entries = json.loads(run_cli(executable, "plugin", "list", "--json"))["installed"]
    return any(entry["pluginId"] == f"{plugin}@{plugin}" and entry["enabled"] for entry in entries)


def untrusted_hooks(executable: str, plugin: str) -> list[str]:
    """Return the events whose hooks the user has not trusted yet. Codex 0.177 skips those silently."""
    listing = _app_server_call(executable, "hooks/list", {"cwds": ["/"]})
    hooks = [hook for entry in listing["data"] for hook in entry["hooks"]]
    hooks = [hook for hook in hooks if hook.get("pluginId") == f"{plugin}@{plugin}"]
    return [hook["eventName"] for hook in hooks if hook["trustStatus"] != "trusted"]


def allow_outside_sandbox(plugin: str, command: list[str]) -> Path:
    """Write a rule that lets a command run outside Codex's sandbox, and return the rule's file.

    The first word must be an absolute path: a bare name would also match a file that the model wrote.
    """
    file = _rule_file(plugin)
    file.parent.mkdir(parents=True, exist_ok=True)
    rule = f'prefix_rule(pattern={json.dumps(command, ensure_ascii=False)}, decision="allow")'
    file.write_text(f"# `{plugin} uninstall` removes this file.\n{rule}\n", encoding="utf-8")
    return file


def _rule_file(plugin: str) -> Path:
    return home() / "rules" / f"{plugin}.rules"


def _remove_marketplace(executable: str, name: str) -> None:
    if name in configured("marketplaces"):
        run_cli(executable, "plugin", "marketplace", "remove", name)


def _app_server_call(executable: str, method: str, params: Json) -> Json:
    hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "copair", "version": __version__}}}
    messages = (hello, {"method": "initialized"}, {"id": 2, "method": method, "params": params})
    deadline = time.monotonic() + SECONDS_TO_ANSWER
    reading, writing = os.pipe()
    with (
        os.fdopen(reading, "rb") as stdin,
        os.fdopen(writing, "wb", buffering=0) as requests,  # it exits when its input ends
        supervised(
            [executable, "app-server"],
            cwd=Path("/"),
            env=drivers.base_environment(),
            stdin=stdin,
            stderr=subprocess.DEVNULL,
        ) as server,
    ):
        requests.write(b"".join(json.dumps(message).encode() + b"\n" for message in messages))
        for line in output_lines(server):
            match json_object(line or b""):
                case {"id": 2, "result": result}:
                    return dict(result)
            if time.monotonic() > deadline:
                break
    raise Failure("agent_error", f"Codex's app server did not answer {method}.")
