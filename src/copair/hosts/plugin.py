"""Installs the plugin. Each host is told through its own commands, and copair edits none of its settings."""

import json
import re
import shlex
import shutil
from pathlib import Path

from copair.agents import drivers
from copair.agents.codex.plugins import allow_outside_sandbox
from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.folders import exists
from copair.base.homes import data_home
from copair.base.project import repository_at
from copair.config.model import AGENTS, AgentName
from copair.hosts import programs

NAME = "copair"
SHIPPED = Path(__file__).with_name("plugin_files")
MARKETPLACE = {
    "name": NAME,
    "description": "Claude Code and Codex as an engineering pair.",
    "owner": {"name": "The copair maintainers"},
    "plugins": [{"name": NAME, "source": "./plugin"}],
}


def install(only: AgentName | None, unattended: bool) -> dict[AgentName, str]:
    """Register the plugin with each installed host, or with `only`. Return a message for each host."""
    hosts = _hosts(only)
    if unattended and "codex" not in hosts:
        raise Refused("--unattended is for Codex, whose sandbox a job has to leave.")
    if unattended and _runs_from_the_project():
        raise Refused(
            "This copair is inside the project, where Codex could rewrite it. Install it with uv tool or pipx."
        )
    _write_marketplace()
    programs.remember_path()
    messages = {}
    for name, executable in hosts.items():
        registry = drivers.plugin_registry(name)
        registry.register(executable, marketplace(), NAME)
        messages[name] = (
            f"{drivers.agent(name).title}: installed. In a new session, try {registry.invocation(NAME, 'review')}."
        )
    if "codex" in messages:
        messages["codex"] += (
            "\nThe loop and the guard need its hooks, which Codex asks you to trust when it next starts."
        )
    if "claude" in messages:
        rules = f"  Bash({shlex.join(_command())} --confined *)\n  Edit(./.copair/inbox/**)"
        messages["claude"] += f"\nTo spare yourself its prompts, allow these under /permissions:\n{rules}"
    if unattended:
        rule = allow_outside_sandbox(NAME, [*_command(), "--confined"])
        messages["codex"] += f"\nCodex may now run `copair --confined` without asking, by the rule in {rule}."
    return messages


def uninstall(only: AgentName | None) -> dict[AgentName, str]:
    messages = {}
    for name, executable in _hosts(only).items():
        drivers.plugin_registry(name).unregister(executable, NAME)
        messages[name] = f"{drivers.agent(name).title}: removed."
    if not any(is_installed(name) for name in AGENTS if name not in messages):
        shutil.rmtree(marketplace(), ignore_errors=True)
        programs.forget_path()
    return messages


def is_installed(name: AgentName) -> bool:
    executable = shutil.which(name)
    return bool(executable and drivers.plugin_registry(name).is_enabled(executable, NAME))


def notice_if_missing() -> str | None:
    """Return advice to install the plugin, unless `copair install` has been run.

    Asking the hosts would take a second, so a plugin that was added from the repository is not seen.
    """
    if exists(marketplace()):
        return None
    return "A session needs the plugin's hook for this. Run `copair install`, unless you added the plugin by hand."


def is_current() -> bool:
    """Tell whether the installed files are the ones that this copair would write. A move or an upgrade changes them."""
    return not exists(marketplace()) or _files_in(marketplace() / "plugin") == _plugin_files()


def marketplace() -> Path:
    return data_home() / "marketplace"


def _hosts(only: AgentName | None) -> dict[AgentName, str]:
    """Return the executable of each wanted host that is on PATH. Fail if there is none."""
    wanted = [name for name in AGENTS if only in (None, name)]
    executables = {name: path for name in wanted if (path := shutil.which(name))}
    if executables:
        return executables
    problem = "Neither claude nor codex is on PATH."
    if only:
        problem = f"{only} is not on PATH."
    commands = " or ".join(f"`{drivers.agent(name).install_command}`" for name in wanted)
    raise Failure("not_installed", f"{problem} Run {commands}.")


def _runs_from_the_project() -> bool:
    here = repository_at(Path.cwd())
    return bool(here.git_dir) and here.root != Path.home() and programs.launcher().resolve().is_relative_to(here.root)


def _command() -> list[str]:
    """Return the words that run copair. No rule of Codex 0.173.0 matches a command whose first word is quoted."""
    path = str(programs.launcher())
    if shlex.quote(path) == path:
        return [path]
    return ["/usr/bin/env", path]


def _plugin_files() -> dict[str, bytes]:
    """Return the shipped files, with an absolute path in each command."""
    hook = json.dumps(shlex.quote(str(programs.hook())))[1:-1]  # escaped for use inside a JSON string

    def rendered(name: str, text: str) -> str:
        if name.startswith("hooks/"):
            return text.replace("copair-hook", hook)
        return re.sub(r"\bcopair(?= (?:--confined|approve|todo|loop|rules) )", lambda _: shlex.join(_command()), text)

    return {name: rendered(name, data.decode()).encode() for name, data in _files_in(SHIPPED).items()}


def _write_marketplace() -> None:
    """Write the folder from which both hosts install the plugin.

    Claude Code loads the plugin straight from here, so unchanged files are left alone.
    """
    wanted = {f"plugin/{name}": data for name, data in _plugin_files().items()}
    wanted[".claude-plugin/marketplace.json"] = json.dumps(MARKETPLACE, indent=2).encode()
    present = _files_in(marketplace())
    for name in present.keys() - wanted.keys():
        (marketplace() / name).unlink()
    for name, data in wanted.items() - present.items():
        (marketplace() / name).parent.mkdir(parents=True, exist_ok=True)
        records.write_bytes(marketplace() / name, data)


def _files_in(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
