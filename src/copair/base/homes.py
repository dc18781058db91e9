"""Finds and creates the folders of copair's state, cache, data and settings."""

import os
from pathlib import Path

from copair.base import folders
from copair.base.errors import SANDBOX_ADVICE, Failure


def state_home() -> Path:
    return Path(os.environ.get("COPAIR_STATE_DIR") or _xdg_folder("STATE", ".local/state")).expanduser().resolve()


def cache_home() -> Path:
    """Return the cache folder. A container that mounts something below `~/.cache` may have created that for root."""
    usual = _xdg_folder("CACHE", ".cache").resolve()
    if folders.exists(usual) or can_write(usual):
        return usual
    return state_home() / "cache"


def data_home() -> Path:
    return _xdg_folder("DATA", ".local/share")


def config_home() -> Path:
    return _xdg_folder("CONFIG", ".config")


def _xdg_folder(kind: str, default: str) -> Path:
    """Return copair's folder below `$XDG_<kind>_HOME` or, if that is unset or relative, below `~/<default>`."""
    parent = Path(os.environ.get(f"XDG_{kind}_HOME", ""))
    if not parent.is_absolute():
        parent = Path.home() / default
    return parent / "copair"


def can_write(folder: Path) -> bool:
    """Tell whether `folder` can be written to, or created. Inside a sandbox, most folders cannot."""
    nearest_existing = next(path for path in (folder, *folder.parents) if folders.exists(path))
    return os.access(nearest_existing, os.W_OK)


def require_writable(folder: Path) -> None:
    if not can_write(folder):
        raise Failure("sandboxed", f"{folder} cannot be written from here. {SANDBOX_ADVICE}")


def private_folder(path: Path) -> Path:
    """Create `path`, and any parent that is missing, for the owner alone."""
    if not path.parent.exists():
        private_folder(path.parent)
    path.mkdir(mode=0o700, exist_ok=True)
    return path
