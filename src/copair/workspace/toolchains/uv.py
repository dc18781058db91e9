"""uv rebuilds a project that has moved, and needs a writable cache for that. This gives it a small private one.

It relies on the layout of uv's cache, as of uv 0.14.
"""

import os
import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

from copair.base import folders
from copair.workspace.toolchains.model import HomeSetup

# What a project without a [build-system] gets, and what hatchling asks for when it builds an editable install.
_ALWAYS_NEEDED = ("setuptools", "wheel", "editables")
_MANIFESTS = ("pyproject.toml", "*/pyproject.toml", "*/*/pyproject.toml")


def prepare_home(setup: HomeSetup) -> None:
    """Fill a private cache with links to what the project's build needs from the user's own."""
    cache = Path(os.environ.get("UV_CACHE_DIR") or _xdg("CACHE", ".cache") / "uv")
    private = setup.home / ".cache/uv"
    setup.variables |= {"UV_CACHE_DIR": str(private), "UV_LINK_MODE": "copy"}
    is_package = any((setup.project / name).exists() for name in ("pyproject.toml", "setup.py"))
    if not is_package or not folders.can_read(cache):
        return
    setup.readable += cache.glob("archive-*")
    wanted, seen = _needed_packages(setup.project), set()
    while wanted:
        seen.add(name := wanted.pop())
        wanted |= _seed(cache, private, name) - seen
    _copy_settings(setup.home)


def _needed_packages(project: Path) -> set[str]:
    requirements = list(_ALWAYS_NEEDED)
    for manifest in (path for pattern in _MANIFESTS for path in project.glob(pattern)):
        with suppress(OSError, ValueError, AttributeError):
            requirements += tomllib.loads(manifest.read_text("utf-8")).get("build-system", {}).get("requires", [])
    if not (project / ".venv").exists():  # uv will make one
        with suppress(OSError, ValueError, KeyError):
            requirements += [one["name"] for one in tomllib.loads((project / "uv.lock").read_text("utf-8"))["package"]]
    return set(map(_package_name, requirements))


def _seed(cache: Path, private: Path, name: str) -> set[str]:
    """Give the private cache one package's index pages and wheels, and return the packages that it depends on."""
    for index in ("pypi", "index/*"):
        for page in cache.glob(f"simple-*/{index}/{name}.rkyv"):
            (target := private / page.relative_to(cache)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(page, target)
    needed = set()
    for entry in (path for index in ("pypi", "index/*") for path in cache.glob(f"wheels-*/{index}/{name}/*")):
        (target := private / entry.relative_to(cache)).parent.mkdir(parents=True, exist_ok=True)
        if not entry.is_symlink():
            shutil.copyfile(entry, target)
        elif (archive := entry.resolve()).is_dir() and archive.is_relative_to(cache.resolve()):
            own_archive = private / archive.relative_to(cache.resolve())
            if not own_archive.exists():  # uv refuses a link to the whole folder, but takes links to its files
                shutil.copytree(archive, own_archive, copy_function=os.symlink)
            target.symlink_to(own_archive)
            for metadata in archive.glob("*.dist-info/METADATA"):
                lines = re.findall(r"(?m)^Requires-Dist: (.*)", metadata.read_text("utf-8", "replace"))
                needed |= {_package_name(line) for line in lines if "extra ==" not in line}
    return needed


def _copy_settings(home: Path) -> None:
    """Copy the names of the user's indexes, by which the cache is keyed, without their passwords."""
    with suppress(FileNotFoundError, PermissionError):
        settings = (_xdg("CONFIG", ".config") / "uv/uv.toml").read_text("utf-8")
        (home / ".config/uv").mkdir(parents=True, exist_ok=True)
        (home / ".config/uv/uv.toml").write_text(re.sub(r"://[^/\s]*@", "://", settings), "utf-8")


def _package_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", str(requirement).strip())[0]).lower() or "-"


def _xdg(kind: str, usual: str) -> Path:
    return Path(os.environ.get(f"XDG_{kind}_HOME") or Path.home() / usual)
