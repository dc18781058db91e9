"""The private home folder of a sandbox, with links to the toolchains and package caches of the real one."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from copair.base import folders
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.workspace.sync import files, history, inventory
from copair.workspace.sync.inventory import Role
from copair.workspace.sync.mirror import Copier, Mirror
from copair.workspace.sync.relocation import Relocation
from copair.workspace.toolchains.model import HomeSetup
from copair.workspace.toolchains.table import TOOLCHAINS

_GIT_SETTINGS = ("user.name", "user.email", "init.defaultbranch")


def prepare(folder: Path, project: Project, root: Path, *, offline: bool, on_tick: Callable[[], None]) -> HomeSetup:
    """Make `folder/home` and `folder/tmp` afresh, for commands that run on the copy of the project in `root`."""
    for name in ("home", "tmp"):
        files.remove(folder / name)
        private_folder(folder / name)
    setup = HomeSetup(folder / "home", root, offline)
    # Python would take an edit of the same size, within the same second, for no edit.
    setup.variables |= {"HOME": str(setup.home), "PYTHONDONTWRITEBYTECODE": "1"}
    for toolchain in TOOLCHAINS.values():
        for name in toolchain.home_folders:
            real = Path.home() / name
            if folders.exists(real):
                (setup.home / name).parent.mkdir(parents=True, exist_ok=True)
                (setup.home / name).symlink_to(real)
                setup.readable.append(real)
        if offline:
            setup.variables |= toolchain.offline_variables
        if toolchain.prepare_home:
            with suppress(PermissionError, shutil.Error):  # the tool could not use that cache outside either
                toolchain.prepare_home(setup)
    for variable, cache in setup.borrowed.items():
        copy = private_folder(folder / "caches") / variable
        copier = Copier(cache, Relocation({cache: copy}), on_tick)
        Mirror(copy, folder / f"{variable}.manifest").update(inventory.scan_folder(cache, Role.LENT), copier)
        setup.readable.append(cache)
        setup.variables[variable] = str(copy)
    identity = [history.config_line(key, value) for key, value in history.settings_of(project) if key in _GIT_SETTINGS]
    (setup.home / ".gitconfig").write_bytes(os.fsencode("".join(identity)))
    return setup


def writable_folders(folder: Path, setup: HomeSetup) -> list[Path]:
    return [setup.home, *(folder / "caches" / variable for variable in setup.borrowed)]
