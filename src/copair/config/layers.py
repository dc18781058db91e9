"""Settings are merged from the defaults, the user's file, the project's file and the environment, in that order."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from copair.base.errors import Refused
from copair.base.project import Project, config_home, is_confined
from copair.base.text import listed, read_text
from copair.config.model import BoardServer, ExtraPermissions, Lens, Values, WebSettings

DEFAULTS_FILE = Path(__file__).with_name("defaults.toml")
PROJECT_FILE = "copair.toml"
# A repository is not trusted with these, and neither is a variable, which a repository's tools may set.
USER_ONLY = ("board", "fence", "projects", "checks.outside_sandbox", "checks.carry", "web.allow", "web.proxy_resolves")

Table = dict[str, Any]


class Origin(msgspec.Struct, frozen=True):
    layer: Literal["default", "user", "project", "environment"]
    name: str


DEFAULT = Origin("default", "default")


class Settings(msgspec.Struct, frozen=True):
    values: Values
    origins: dict[str, Origin]

    def origin(self, key: str) -> Origin:
        return self.origins.get(key, DEFAULT)

    def lens(self, name: str) -> Lens:
        if name not in self.values.lenses:
            raise Refused(
                f"There is no lens {name!r}. Choose from {listed(sorted(self.values.lenses), 20)}. "
                f"A lens in {PROJECT_FILE} counts once it is in the base of the change."
            )
        return self.values.lenses[name]

    def flattened(self) -> Table:
        return dict(_leaves(msgspec.to_builtins(self.values)))


def user_file() -> Path:
    return config_home() / "config.toml"


def named_path(text: str) -> Path:
    """Absolute, with `~` and links resolved. pathlib would raise for an unknown `~user` or a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111


def shipped() -> Settings:
    return Settings(msgspec.convert(tomllib.loads(DEFAULTS_FILE.read_text(encoding="utf-8")), Values), {})


def load(project: Project) -> Settings:
    """The settings with the project's file as it is on disk."""
    path = project.root / PROJECT_FILE
    return load_with(project, _read(path), str(path))


def load_with(project: Project, project_file: str | None, file_name: str) -> Settings:
    settings = shipped()
    for origin, table in (*_user_layers(project), _project_layer(project_file, file_name)):
        table.pop("board", None)  # it holds a password, so it stays out of what is shown and recorded
        settings = _overlay(settings, table, origin)
    for key, value in settings.flattened().items():
        variable = "COPAIR_" + key.replace(".", "_").upper()
        if os.environ.get(variable) and not key.startswith(USER_ONLY) and not isinstance(value, list):
            table = _nested(key, os.environ[variable])
            settings = _overlay(settings, table, Origin("environment", variable))
    return _confined(settings) if is_confined() else settings


def _confined(settings: Settings) -> Settings:
    """Keep only the permissions that run nothing outside the sandbox."""
    values = settings.values
    fence = ExtraPermissions(
        add_dirs=values.fence.add_dirs, web_domains=values.fence.web_domains, network=values.fence.network
    )
    checks = msgspec.structs.replace(values.checks, outside_sandbox=False)
    return Settings(msgspec.structs.replace(values, fence=fence, checks=checks), settings.origins)


def board_url(project: Project) -> str | None:
    url = None
    for origin, table in _user_layers(project):
        try:
            url = msgspec.convert(table["board"], BoardServer).url if "board" in table else url
        except msgspec.ValidationError as error:
            raise Refused(f'{origin.name}: [board] takes only url = "postgresql://...".') from error
    return url or None


def web_settings(settings: Settings) -> WebSettings:
    admitted = [entry for entry in os.environ.get("COPAIR_FETCH_ALLOW", "").split(",") if entry.strip()]
    return msgspec.structs.replace(settings.values.web, allow=[*settings.values.web.allow, *admitted])


def _user_layers(project: Project) -> Iterator[tuple[Origin, Table]]:
    table = _parse(_read(user_file()), str(user_file()))
    try:
        sections = msgspec.convert(table.pop("projects", {}), dict[str, Table])
    except msgspec.ValidationError as error:
        raise Refused(f'{user_file()}: settings for a project go in a table named [projects."PATH"].') from error
    yield Origin("user", str(user_file())), table
    for path, section in sections.items():
        if named_path(path) in (project.root, project.main_root):
            yield Origin("user", f"{user_file()}, for {path}"), section


def _project_layer(text: str | None, name: str) -> tuple[Origin, Table]:
    table = _parse(text, name)
    for key, _ in _leaves(table):
        if key.startswith(USER_ONLY):
            raise Refused(f"{name}: a repository may not set {key}. Move it to {user_file()}.")
    return Origin("project", name), table


def _read(path: Path) -> str | None:
    return read_text(path) if path.exists() else None


def _parse(text: str | None, name: str) -> Table:
    try:
        table = tomllib.loads(text or "")
        list(_leaves(table))  # dotted keys nest to any depth without troubling the parser
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{name} is not valid TOML: {error}.") from error
    except (RecursionError, ValueError) as error:
        raise Refused(f"{name} is nested too deeply, or has a number that is too long.") from error
    return table


def _overlay(settings: Settings, table: Table, origin: Origin) -> Settings:
    merged = _merged(msgspec.to_builtins(settings.values), table)
    try:
        values = msgspec.convert(merged, Values, strict=origin.layer != "environment")
    except msgspec.ValidationError as error:
        from copair.config.mistakes import explained

        raise Refused(f"{origin.name}: {explained(error, settings.flattened())}") from error
    return Settings(values, {**settings.origins, **{key: origin for key, _ in _leaves(table)}})


def _merged(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return {**below, **{key: _merged(below.get(key), value) for key, value in above.items()}}
    return above


def _leaves(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _nested(key: str, value: object) -> Table:
    first, _, rest = key.partition(".")
    return {first: _nested(rest, value) if rest else value}
