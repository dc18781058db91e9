"""Finds the toolchains that PATH leads to, so that a sandbox can open them and nothing around them."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from copair.base.folders import is_link

# A folder with one of these beside its `bin` holds a program's installation, such as a JDK or a version of Node.
_INSTALLATION_PARTS = ("lib", "lib64", "libexec", "pkg", "versions", "installs", "conda-meta")
_SYSTEM_PREFIXES = ("/usr/", "/bin/", "/sbin/", "/opt/", "/nix/", "/snap/", "/System/", "/Library/")
# Where the npm package of Codex keeps its binaries, from the folder of the script that starts them.
_CODEX_PACKAGES = ("..", "../node_modules/@openai/codex-*/vendor/*", "../../codex-*/vendor/*", "../vendor/*")
_MAX_INTERPRETER_LINKS = 5


def toolchain_paths(search_path: str, skipped: list[Path]) -> list[Path]:
    """Return the folders of `search_path`, and the installations that their links and scripts lead to.

    Folders inside `skipped` are passed over: a model may have written what is in them.
    """
    found: set[Path] = set()
    for entry in search_path.split(os.pathsep):
        folder = Path(entry)
        if not folder.is_absolute() or _is_system(folder) or _is_inside(folder, skipped):
            continue
        found.update(_installation(folder))
        for program in _programs_behind(folder):
            found.update(program_paths(program))
    return sorted(path for path in found if not _contains_home(path) and not _is_inside(path, skipped))


def program_paths(program: Path) -> list[Path]:
    """Return what must be readable for a program to run: itself, and the installation that it belongs to."""
    real = Path(os.path.realpath(program))
    if not (os.access(real, os.X_OK) and real.is_file()):
        return []
    found = [program]
    for folder in {program.parent, real.parent}:
        if "node_modules" in folder.parts:
            found.append(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        elif folder.name == "bin" and not _is_system(folder):
            found += _installation(folder)
    return [path for path in found if not _contains_home(path)]


def base_interpreter(virtualenv: Path) -> list[Path]:
    """Return what must be readable for the Python that a virtual environment was made from."""
    python = virtualenv / "bin/python"
    for _ in range(_MAX_INTERPRETER_LINKS):
        if not (is_link(python) and python.is_relative_to(virtualenv)):
            break
        python = python.parent / python.readlink()
    is_python = Path(os.path.realpath(python)).name.lower().startswith(("python", "pypy"))
    if not is_python or python.is_relative_to(virtualenv):
        return []
    return program_paths(python)


def bundled_with_codex(name: str) -> Path | None:
    """Return a file or folder that comes with Codex, such as its bubblewrap or its ripgrep."""
    codex = shutil.which("codex")
    if not codex:
        return None
    folder = Path(codex).resolve().parent
    found = (path for package in _CODEX_PACKAGES for path in folder.glob(f"{package}/{name}"))
    return next((path.resolve() for path in found), None)


def _installation(folder: Path) -> list[Path]:
    """Return a folder of programs, or the whole installation if it is part of one."""
    prefix = folder.parent
    with suppress(OSError):
        beside = set(os.listdir(prefix))  # noqa: PTH208
        if "pyvenv.cfg" in beside:
            return [prefix, *base_interpreter(prefix)]
        if prefix == Path.home() / ".local":  # its other folders hold any program's data
            return [folder, prefix / "lib", prefix / "libexec"]
        is_a_project = ".git" in beside and "shims" not in beside  # pyenv and its kin are installed as clones
        if not beside.isdisjoint(_INSTALLATION_PARTS) and not is_a_project and not _contains_home(prefix):
            return [prefix]
    return [folder]


def _programs_behind(folder: Path) -> Iterator[Path]:
    """Yield the targets of the links in a folder, and the interpreters of its scripts."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                target = folder / Path(entry.path).readlink()
                if not _is_system(target):
                    yield target
            if entry.is_file():
                interpreter = _interpreter(entry.path)
                if interpreter and not _is_system(interpreter):
                    yield interpreter


def _interpreter(script: str) -> Path | None:
    try:
        with Path(script).open("rb") as file:
            shebang = re.match(rb"#! ?(/\S+)", file.read(256))
    except OSError:
        return None
    if not shebang:
        return None
    return Path(os.fsdecode(shebang[1]))


def _is_system(path: Path) -> bool:
    return f"{path}/".startswith(_SYSTEM_PREFIXES)


def _contains_home(path: Path) -> bool:
    return Path.home().resolve().is_relative_to(os.path.realpath(path))


def _is_inside(path: Path, folders: list[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(folder) for folder in folders)
