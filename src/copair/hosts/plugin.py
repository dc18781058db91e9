"""Installing the plugin. Each host is told through its own commands, and copair edits none of its settings."""

import json
import re
import shlex
import shutil
from pathlib import Path

from copair.agents import drivers
from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.project import data_home, repository_at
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
    hosts = _hosts(only)
    if unattended and "codex" not in hosts:
        raise Refused("--unattended is for Codex, whose sandbox a job has to leave.")
    if unattended and _runs_from_the_project():
        raise Refused(
            "This copair is inside the project, where Codex could rewrite it. Install it with uv tool or pipx."
        )
    _lay_out_marketplace()
    programs.remember_path()
    done = {}
    for name, executable in hosts.items():
        registry = drivers.plugin_registry(name)
        registry.register(executable, marketplace(), NAME)
        done[name] = (
            f"{drivers.agent(name).title}: installed. In a new session, try {registry.invocation(NAME, 'review')}."
        )
    if "codex" in done:
        done["codex"] += "\nThe loop and the guard need its hooks, which Codex asks you to trust when it next starts."
    if "claude" in done:
        rules = f"  Bash({shlex.join(_command())} --confined *)\n  Edit(./.copair/inbox/**)"
        done["claude"] += f"\nTo spare yourself its prompts, allow these under /permissions:\n{rules}"
    if unattended:
        from copair.agents.codex.plugins import allow_outside_sandbox

        rule = allow_outside_sandbox(NAME, [*_command(), "--confined"])
        done["codex"] += f"\nCodex may now run `copair --confined` without asking, by the rule in {rule}."
    return done


def uninstall(only: AgentName | None) -> dict[AgentName, str]:
    done = {}
    for name, executable in _hosts(only).items():
        drivers.plugin_registry(name).unregister(executable, NAME)
        done[name] = f"{drivers.agent(name).title}: removed."
    if not any(is_installed(name) for name in AGENTS if name not in done):
        shutil.rmtree(marketplace(), ignore_errors=True)
        programs.forget_path()
    return done


def is_installed(name: AgentName) -> bool:
    executable = shutil.which(name)
    return bool(executable and drivers.plugin_registry(name).is_enabled(executable, NAME))


def notice_if_missing() -> str | None:
    """Asking the hosts would take a second. So a plugin that was added from the repository is not seen."""
    if marketplace().exists():
        return None
    return "This works through the plugin's hook. Run `copair install`, unless you added the plugin by hand."


def is_current() -> bool:
    """False if this copair would install something else, because it has moved or been upgraded."""
    return not marketplace().exists() or _files_in(marketplace() / "plugin") == _plugin_files()


def marketplace() -> Path:
    return data_home() / "marketplace"


def _hosts(only: AgentName | None) -> dict[AgentName, str]:
    found = {name: path for name in ([only] if only else AGENTS) if (path := shutil.which(name))}
    if not found:
        ways = " or ".join(f"`{drivers.agent(name).install_command}`" for name in ([only] if only else AGENTS))
        raise Failure(
            "not_installed", f"{only or 'Neither claude nor codex'} {'is not' if only else 'is'} on PATH. Run {ways}."
        )
    return found


def _runs_from_the_project() -> bool:
    here = repository_at(Path.cwd())
    return bool(here.git_dir) and here.root != Path.home() and programs.launcher().resolve().is_relative_to(here.root)


def _command() -> list[str]:
    """No rule of Codex's matches a command whose first word is quoted."""
    path = str(programs.launcher())
    return [path] if shlex.quote(path) == path else ["/usr/bin/env", path]


def _plugin_files() -> dict[str, bytes]:
    """The shipped folder, with an absolute path in each command."""
    hook = json.dumps(shlex.quote(str(programs.hook())))[1:-1]

    def rendered(name: str, text: str) -> str:
        if name.startswith("hooks/"):
            return text.replace("copair-hook", hook)
        return re.sub(r"\bcopair(?= (?:--confined|approve|todo|loop|rules) )", lambda _: shlex.join(_command()), text)

    return {name: rendered(name, data.decode()).encode() for name, data in _files_in(SHIPPED).items()}


def _lay_out_marketplace() -> None:
    """Both hosts read this layout. Claude Code loads the plugin from here, so unchanged files are left alone."""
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
