"""Merges the settings from the defaults, the user's file, the project's file and the environment, in that order."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from copair.base.environment import is_confined
from copair.base.errors import Refused
from copair.base.homes import config_home
from copair.base.project import Project
from copair.base.text import listed, read_text
from copair.config.mistakes import explain
from copair.config.model import BoardServer, ExtraPermissions, Lens, NotifySettings, StandingBudget, Values, WebSettings

DEFAULTS_FILE = Path(__file__).with_name("defaults.toml")
PROJECT_FILE = "copair.toml"
# A repository is not trusted with these, and neither is a variable, which a repository's tools may set.
USER_ONLY = (
    "board",
    "fence",
    "projects",
    "notify",
    "checks.outside_sandbox",
    "checks.carry",
    "web.allow",
    "web.proxy_resolves",
)

_MAX_LISTED_LENSES = 20

Table = dict[str, Any]


class SettingSource(msgspec.Struct, frozen=True):
    """Where a value was set: the layer, and the name of its file or variable."""

    layer: Literal["default", "user", "project", "environment"]
    name: str


DEFAULT = SettingSource("default", "default")


class Settings(msgspec.Struct, frozen=True):
    values: Values
    origins: dict[str, SettingSource]

    def origin(self, key: str) -> SettingSource:
        return self.origins.get(key, DEFAULT)

    def lens(self, name: str) -> Lens:
        if name not in self.values.lenses:
            choices = listed(sorted(self.values.lenses), _MAX_LISTED_LENSES)
            raise Refused(
                f"There is no lens {name!r}. Choose from {choices}. "
                f"A lens in {PROJECT_FILE} counts once it is in the base of the change."
            )
        return self.values.lenses[name]

    def standing_budget(self, is_deep: bool) -> StandingBudget:
        sources = {}
        for name, limit in msgspec.structs.asdict(self.values.budget).items():
            origin = self.origin(f"budget.{name}")
            if limit is not None:
                sources[name] = str(user_file()) if origin == DEFAULT else origin.name
        return StandingBudget(self.values.budget, sources, is_deep)

    def flattened(self) -> Table:
        """Return every value by its dotted key, such as `review.fail_on`."""
        return dict(_leaves(msgspec.to_builtins(self.values)))


def user_file() -> Path:
    return config_home() / "config.toml"


def resolve_user_path(text: str) -> Path:
    """Return a path that the user wrote as an absolute one, with `~` and links resolved.

    This avoids pathlib, which raises for an unknown `~user` or a loop of links.
    """
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111


def model_may_write(file: Path, root: Path, is_named_by_variable: bool) -> bool:
    """Tell whether a configuration file lies where a model's own sandbox lets it write."""
    import tempfile  # slow to import, and only confined mode needs it

    folders = []
    if root != Path.home():
        folders.append(root)
    if is_named_by_variable:
        folders += [Path("/tmp").resolve(), Path(tempfile.gettempdir()).resolve()]
    return any(path.is_relative_to(folder) for path in (file, file.resolve()) for folder in folders)


def default_settings() -> Settings:
    return Settings(msgspec.convert(tomllib.loads(DEFAULTS_FILE.read_text(encoding="utf-8")), Values), {})


def load(project: Project) -> Settings:
    """Load the settings, with the project's file as it is on disk."""
    path = project.root / PROJECT_FILE
    return load_with(project, _read(path), str(path))


def load_with(project: Project, project_file: str | None, file_name: str) -> Settings:
    """Load the settings, with `project_file` as the text of the project's file. Messages call it `file_name`."""
    settings = default_settings()
    for origin, table in (*_user_layers(project), _project_layer(project_file, file_name)):
        table.pop("board", None)  # it holds a password, so it stays out of what is shown and recorded
        settings = _overlay(settings, table, origin)
    for key, value in settings.flattened().items():
        variable = "COPAIR_" + key.replace(".", "_").upper()
        if os.environ.get(variable) and not key.startswith(USER_ONLY):
            table = _nest(key, _list_in(variable) if isinstance(value, list) else os.environ[variable])
            settings = _overlay(settings, table, SettingSource("environment", variable))
    if is_confined():
        return _confine(settings, project)
    return settings


def _list_in(variable: str) -> list[str]:
    try:
        return msgspec.json.decode(os.fsencode(os.environ[variable]), type=list[str])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refused(f'{variable} takes a list of strings in JSON, such as ["one", "two"].') from error


def _confine(settings: Settings, project: Project) -> Settings:
    """Keep only the permissions that run nothing outside the sandbox."""
    values = settings.values
    fence = ExtraPermissions(
        add_dirs=values.fence.add_dirs, web_domains=values.fence.web_domains, network=values.fence.network
    )
    checks = msgspec.structs.replace(values.checks, outside_sandbox=False)
    notify = values.notify
    if notify.command and model_may_write(user_file(), project.root, "XDG_CONFIG_HOME" in os.environ):
        notify = NotifySettings(command="")
    return Settings(msgspec.structs.replace(values, fence=fence, checks=checks, notify=notify), settings.origins)


def board_url(project: Project) -> str | None:
    """Return the address of the project's PostgreSQL board, if the user's file names one."""
    url = None
    for origin, table in _user_layers(project):
        if "board" not in table:
            continue
        try:
            url = msgspec.convert(table["board"], BoardServer).url
        except msgspec.ValidationError as error:
            raise Refused(f'{origin.name}: [board] takes only url = "postgresql://...".') from error
    return url or None


def web_settings(settings: Settings) -> WebSettings:
    """Return the `web` settings, with the hosts in COPAIR_FETCH_ALLOW added to `allow`."""
    from_environment = [entry for entry in os.environ.get("COPAIR_FETCH_ALLOW", "").split(",") if entry.strip()]
    return msgspec.structs.replace(settings.values.web, allow=[*settings.values.web.allow, *from_environment])


def _user_layers(project: Project) -> Iterator[tuple[SettingSource, Table]]:
    """Yield the user's file, then each of its `[projects."PATH"]` tables that names this project."""
    table = _parse(_read(user_file()), str(user_file()))
    try:
        sections = msgspec.convert(table.pop("projects", {}), dict[str, Table])
    except msgspec.ValidationError as error:
        raise Refused(f'{user_file()}: settings for a project go in a table named [projects."PATH"].') from error
    yield SettingSource("user", str(user_file())), table
    for path, section in sections.items():
        if resolve_user_path(path) in (project.root, project.main_root):
            yield SettingSource("user", f"{user_file()}, for {path}"), section


def _project_layer(text: str | None, name: str) -> tuple[SettingSource, Table]:
    table = _parse(text, name)
    for key, _ in _leaves(table):
        if key.startswith(USER_ONLY):
            raise Refused(f"{name}: a repository may not set {key}. Move it to {user_file()}.")
    return SettingSource("project", name), table


def _read(path: Path) -> str | None:
    if not path.exists():
        return None
    return read_text(path)


def _parse(text: str | None, name: str) -> Table:
    try:
        table = tomllib.loads(text or "")
        list(_leaves(table))  # raises RecursionError for deeply dotted keys, which the parser accepts
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{name} is not valid TOML: {error}.") from error
    except (RecursionError, ValueError) as error:
        raise Refused(f"{name} is nested too deeply, or has a number that is too long.") from error
    return table


def _overlay(settings: Settings, table: Table, origin: SettingSource) -> Settings:
    merged = _merge(msgspec.to_builtins(settings.values), table)
    try:
        values = msgspec.convert(merged, Values, strict=origin.layer != "environment")
    except msgspec.ValidationError as error:
        raise Refused(f"{origin.name}: {explain(error, settings.flattened())}") from error
    overlaid = Settings(values, {**settings.origins, **{key: origin for key, _ in _leaves(table)}})
    if origin.layer != "user" and "budget" in table:
        return _with_lower_budget(settings, overlaid)
    return overlaid


def _with_lower_budget(below: Settings, above: Settings) -> Settings:
    """Return `above`, with each limit that it raises put back to that of `below`."""
    restored = {
        name: limit
        for name, limit in msgspec.structs.asdict(below.values.budget).items()
        if limit is not None and (getattr(above.values.budget, name) or float("inf")) > limit
    }
    budget = msgspec.structs.replace(above.values.budget, **restored)
    origins = {f"budget.{name}": below.origin(f"budget.{name}") for name in restored}
    return Settings(msgspec.structs.replace(above.values, budget=budget), above.origins | origins)


def _merge(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return {**below, **{key: _merge(below.get(key), value) for key, value in above.items()}}
    return above


def _leaves(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value that is not a table, with its dotted key."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _nest(key: str, value: object) -> Table:
    """Return the table in which a dotted key has this value."""
    first, _, rest = key.partition(".")
    if rest:
        return {first: _nest(rest, value)}
    return {first: value}
