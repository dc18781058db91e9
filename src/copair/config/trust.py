"""Commands from a project's copair.toml run only once the user has trusted them, and only while they are unchanged."""

from pathlib import Path

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import Project, private_folder
from copair.config.layers import PROJECT_FILE, Settings


def grant(project: Project, settings: Settings) -> list[str]:
    commands = _from_project(settings)
    records.write(private_folder(project.state) / _file(project).name, commands)
    return [command for group in commands.values() for command in group]


def require(project: Project, settings: Settings, keys: list[str]) -> None:
    commands = _from_project(settings)
    if commands.keys().isdisjoint(keys) or records.read_optional(_file(project), dict[str, list[str]]) == commands:
        return
    listing = "".join(f"\n  {command}" for group in commands.values() for command in group)
    raise Refused(
        f"{PROJECT_FILE} has commands that you have not trusted:{listing}\nRead them, then run `copair config trust`."
    )


def _from_project(settings: Settings) -> dict[str, list[str]]:
    checks = settings.values.checks
    groups = {"checks.setup": [checks.setup] if checks.setup else [], "checks.commands": checks.commands}
    return {key: group for key, group in groups.items() if group and settings.origin(key).layer == "project"}


def _file(project: Project) -> Path:
    return project.state / "trusted-v1.json"
