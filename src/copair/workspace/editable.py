"""A project that is installed in editable mode from the user's checkout must be tested from the worktree."""

import os
import re
import shutil
from pathlib import Path

from copair.project import Project
from copair.workspace.hidden import checkouts

# pip, uv, Poetry and setuptools all leave the path in one of these.
_POINTERS = ("*.pth", "*.egg-link", "__editable__*finder.py", "_editable_impl_*.py")


def python_path(project: Project, folder: Path, dependencies: list[str]) -> dict[str, str]:
    """A PYTHONPATH that puts the worktree's copy of each such source folder first, or nothing if there is none."""
    roots = sorted(checkouts(project), key=lambda root: len(root.parts), reverse=True)  # one may lie inside another
    given = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    mapped = [
        folder / source.relative_to(root)
        for source in (*given, *_editable_sources(dependencies))
        if (root := next((root for root in roots if source.is_relative_to(root)), None))
    ]
    if folder == project.root or not mapped:
        return {}
    return {"PYTHONPATH": os.pathsep.join(map(str, dict.fromkeys((*mapped, *given))))}


def _editable_sources(dependencies: list[str]) -> list[Path]:
    prefixes = [Path(found).parent.parent for name in ("python", "python3", "pytest") if (found := shutil.which(name))]
    libraries = {*map(Path, dependencies), *(prefix / "lib" for prefix in (*prefixes, Path.home() / ".local"))}
    sources = []
    for pointer in (
        file for lib in libraries for name in _POINTERS for file in lib.glob(f"python*/site-packages/{name}")
    ):
        text = os.fsdecode(pointer.read_bytes())
        if pointer.suffix == ".py":  # it names each package, and not the folder that holds them
            sources += [Path(path.removesuffix("/__init__.py")).parent for path in re.findall(r"'(/[^']+)'", text)]
        else:
            sources += [Path(line) for line in text.splitlines() if line.startswith("/")]
    return [source.resolve() for source in sorted(sources)]
