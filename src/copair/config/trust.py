"""Commands from a project's copair.toml run only once the user has trusted them, and only while they are unchanged."""

from pathlib import Path

from copair.base import records
from copair.base.errors import Refused
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.config.layers import PROJECT_FILE, Settings


def grant(project: Project, settings: Settings) -> list[str]:
    """Trust the commands that the project's file has now, and return them."""
    commands = _project_commands(settings)
    project.register()
    private_folder(project.state)
    records.write(_trust_file(project), commands)
    return [command for group in commands.values() for command in group]


def require(project: Project, settings: Settings, keys: list[str]) -> None:
    """Refuse if the project's file sets any of `keys`, unless the user has trusted its commands as they are now."""
    commands = _project_commands(settings)
    if commands.keys().isdisjoint(keys):
        return
    trusted = records.read_optional(_trust_file(project), dict[str, list[str]])
    if trusted == commands:
        return
    listing = "".join(f"\n  {command}" for group in commands.values() for command in group)
    raise Refused(
        f"{PROJECT_FILE} has commands that you have not trusted:{listing}\nRead them, then run `copair config trust`."
    )


def _project_commands(settings: Settings) -> dict[str, list[str]]:
    """Return the commands that come from the project's file, by the key of their setting."""
    checks = settings.values.checks
    groups = {}
    if checks.setup:
        groups["checks.setup"] = [checks.setup]
    if checks.commands:
        groups["checks.commands"] = checks.commands
    return {key: group for key, group in groups.items() if settings.origin(key).layer == "project"}


def _trust_file(project: Project) -> Path:
    return project.state / "trusted-v1.json"
