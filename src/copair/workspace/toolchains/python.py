"""Python's quirks: virtual environments outside the project, editable installs, and finding the test command."""

import base64
import hashlib
import os
import re
import shlex
import shutil
from itertools import chain
from pathlib import Path

from copair.base.folders import exists, find, is_file
from copair.workspace.toolchains.model import ProjectFolder

# pip, uv, Poetry and setuptools all leave the path of an editable install in one of these.
_POINTERS = ("*.pth", "*.egg-link", "__editable__*finder.py", "_*editable*.py")
# Poetry and Pipenv name these by a hash of the project's path, so they would not find them from a copy.
_MANAGED_ENVIRONMENTS = {
    "poetry.lock": (".cache/pypoetry/virtualenvs", "Library/Caches/pypoetry/virtualenvs"),
    "Pipfile": (".local/share/virtualenvs",),
}


def outside_virtualenv(root: Path, even_if_unrelated: bool) -> Path | None:
    """Return the virtual environment outside `root` that a workspace needs its own copy of.

    That is one in which the project is installed from `root`, or which its package manager keeps for it.
    """
    python = shutil.which("python3")
    active = [os.environ.get("VIRTUAL_ENV"), root / ".venv", python and Path(python).parent.parent]
    for candidate in filter(None, active):
        folder = Path(os.path.realpath(candidate))
        if folder.is_relative_to(root) or not is_file(folder / "pyvenv.cfg"):
            continue
        if even_if_unrelated or any(source.is_relative_to(root) for source in _editable_sources(folder)):
            return folder
    for marker, places in _MANAGED_ENVIRONMENTS.items():
        if (root / marker).exists() and not exists(root / ".venv"):
            configs = (config for place in places for config in find(Path.home() / place, "*/pyvenv.cfg"))
            for config in sorted(configs, key=os.path.getmtime, reverse=True):
                if _belongs_to(config.parent, root):
                    return config.parent.resolve()
    return None


def editable_sources(root: Path) -> list[Path]:
    """Return the folders in `root` that are installed in an interpreter which is not copied, such as conda's."""
    programs = [Path(found) for name in ("python", "python3", "pytest") if (found := shutil.which(name))]
    prefixes = {*(program.parent.parent for program in programs), Path.home() / ".local"}
    shared = [prefix for prefix in prefixes if not exists(prefix / "pyvenv.cfg")]
    return sorted({source for prefix in shared for source in _editable_sources(prefix) if source.is_relative_to(root)})


def uv_test_command(folder: ProjectFolder) -> str | None:
    is_uv = "uv.lock" in folder.names or "[tool.uv" in folder.read("pyproject.toml")
    has_pytest = _configures_pytest(folder) or 'name = "pytest"' in folder.read("uv.lock")
    if is_uv and has_pytest:
        return "uv run pytest"
    return None


def poetry_test_command(folder: ProjectFolder) -> str | None:
    is_poetry = "poetry.lock" in folder.names or "[tool.poetry" in folder.read("pyproject.toml")
    has_pytest = _configures_pytest(folder) or "pytest" in folder.read("pyproject.toml")
    if is_poetry and has_pytest:
        return "poetry run pytest"
    return None


def pytest_command(folder: ProjectFolder) -> str | None:
    walks = (os.walk(folder.on_disk / name) for name in folder.names & {"tests", "test"})
    below = (name for _, _, files in chain.from_iterable(walks) for name in files)
    has_tests = any(re.fullmatch(r"test_.*\.py|.*_test\.py", name) for name in chain(folder.names, below))
    if not (_configures_pytest(folder) or (has_tests and not tox_command(folder))):
        return None
    if python := _own_python(folder):
        return f"{python} -m pytest"
    if shutil.which("pytest"):
        return "pytest"
    return "python3 -m pytest"


def tox_command(folder: ProjectFolder) -> str | None:
    if folder.names & {"tox.ini", "tox.toml"} or "[tool.tox" in folder.read("pyproject.toml"):
        return "tox"
    return None


def pip_install_command(folder: ProjectFolder) -> str | None:
    """Return a command only where there is a virtual environment, so that no global Python is changed."""
    python = _own_python(folder) or (os.environ.get("VIRTUAL_ENV") and "python")
    files = sorted(name for name in folder.names if re.fullmatch(r"requirements[\w.-]*\.txt", name))
    if not (python and files):
        return None
    return f"{python} -m pip install --only-binary :all: {' '.join(f'-r {shlex.quote(name)}' for name in files)}"


def own_virtualenv(folder: Path) -> Path | None:
    candidates = (folder / name for name in (".venv", "venv", "env"))
    return next((path for path in candidates if exists(path / "pyvenv.cfg")), None)


def _own_python(folder: ProjectFolder) -> str | None:
    if virtualenv := own_virtualenv(folder.on_disk):
        return f"{virtualenv.name}/bin/python"
    return None


def _configures_pytest(folder: ProjectFolder) -> bool:
    sections = {"pyproject.toml": "[tool.pytest", "setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
    if folder.names & {"pytest.ini", "pytest.toml", "conftest.py"}:
        return True
    return any(section in folder.read(name) for name, section in sections.items())


def _belongs_to(virtualenv: Path, root: Path) -> bool:
    poetry_hash = base64.urlsafe_b64encode(hashlib.sha256(bytes(root)).digest()).decode()[:8]
    pipenv_note = virtualenv / ".project"
    if f"-{poetry_hash}-py" in virtualenv.name or (pipenv_note.is_file() and pipenv_note.read_bytes() == bytes(root)):
        return True
    return any(source.is_relative_to(root) for source in _editable_sources(virtualenv))


def _editable_sources(prefix: Path) -> list[Path]:
    sources = []
    for pointer in (file for name in _POINTERS for file in find(prefix, f"lib/python*/site-packages/{name}")):
        if not os.access(pointer, os.R_OK):
            continue
        text = os.fsdecode(pointer.read_bytes())
        if pointer.suffix == ".py":  # it names each package, and not the folder that holds them
            sources += [Path(path.removesuffix("/__init__.py")).parent for path in re.findall(r"'(/[^']+)'", text)]
        else:
            sources += [Path(line) for line in text.splitlines() if line.startswith("/")]
    return [Path(os.path.realpath(source)) for source in sources]
