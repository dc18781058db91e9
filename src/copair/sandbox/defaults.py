"""What every sandbox opens and hides, whatever runs in it."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from copair.base.folders import can_read, is_file, is_link
from copair.base.homes import cache_home, config_home, state_home
from copair.base.secrets import is_secret_file, looks_secret
from copair.sandbox import backend, programs

# These lie inside toolchains' folders, which may be opened whole.
_TOOLCHAIN_CREDENTIALS = (
    ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml",
    ".gradle/gradle.properties", ".codex/auth.json", ".claude/.credentials.json", ".docker/config.json",
)  # fmt: skip
# These lead to the user's own folders and services, which a command cannot reach.
_HOST_VARIABLES = (
    "XDG_", "SSH_", "GPG_", "DBUS_", "DISPLAY", "WAYLAND_", "TMUX", "BASH_ENV", "OLDPWD",
    "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
)  # fmt: skip
_HOST_TEMPORARY_FOLDERS = ("TMP", "TEMP")


def readable_paths(search_path: str, checkouts: list[Path]) -> list[Path]:
    """Return the system's folders, and the toolchains that `search_path` leads to outside the user's checkouts."""
    return [*backend.SYSTEM_FOLDERS, *programs.toolchain_paths(search_path, checkouts)]


def hidden_paths() -> list[Path]:
    """Return what stays closed even inside a folder that is open, such as a home folder under /opt."""
    home = Path.home()
    hidden = [*backend.SYSTEM_SECRETS, home, state_home(), cache_home(), config_home()]
    hidden += [home / name for name in _TOOLCHAIN_CREDENTIALS]
    if key_file := os.environ.get("COPAIR_JEV_KEY_FILE"):
        hidden.append(Path(key_file).expanduser())
    return hidden


def secret_files_in(folder: Path, skip_dependencies: bool = False) -> Iterator[Path]:
    """Yield the files below a folder that have a secret's name, whether or not git tracks them.

    A folder that cannot be read is yielded whole, since a command might open it.
    `skip_dependencies` passes over installed packages, which ship certificates and test keys that they need.
    """
    skipped = {".git"}
    if skip_dependencies:
        skipped.add("node_modules")
    for parent, folders, files in os.walk(folder):
        if skip_dependencies and "pyvenv.cfg" in files:
            folders.clear()
        closed = [name for name in folders if not can_read(f"{parent}/{name}")]
        yield from (Path(parent, name) for name in closed if not is_link(f"{parent}/{name}"))
        folders[:] = [name for name in folders if name not in skipped and name not in closed]
        for name in files:
            # To hide a link is to hide its target, which could be anything.
            if is_secret_file(f"{parent}/{name}") and not is_link(f"{parent}/{name}"):
                yield Path(parent, name)


def safe_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that a sandboxed command may have: none whose name or value looks secret."""
    return {
        name: value
        for name, value in environment.items()
        if not (looks_secret(name, value) or name.startswith(_HOST_VARIABLES) or name in _HOST_TEMPORARY_FOLDERS)
    }


def with_active_virtualenv(environment: dict[str, str]) -> dict[str, str]:
    """Put the active virtual environment back on PATH. Codex runs commands in a login shell, which may reset PATH."""
    virtualenv = Path(environment.get("VIRTUAL_ENV", ""))
    if not (virtualenv.is_absolute() and is_file(virtualenv / "pyvenv.cfg")):
        return environment
    folder, search_path = str(virtualenv / "bin"), os.get_exec_path(environment)
    if folder in search_path:
        return environment
    return {**environment, "PATH": os.pathsep.join([folder, *search_path])}


def with_ripgrep(environment: dict[str, str]) -> dict[str, str]:
    """Add Codex's copy of `rg` to the end of PATH, since the prompt of Codex 0.177.4 tells a model to use it."""
    if folder := programs.bundled_with_codex("codex-path"):
        return {**environment, "PATH": f"{environment.get('PATH', os.defpath)}{os.pathsep}{folder}"}
    return environment
