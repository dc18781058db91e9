"""Finds copair and the agents from a host whose shell resets PATH."""

import os
import shutil
import sys
from pathlib import Path

from copair.base import records
from copair.base.environment import is_confined
from copair.base.folders import exists
from copair.base.homes import data_home, private_folder
from copair.config.model import AGENTS

NEEDED = (*AGENTS, "node", "git", "bwrap")


def launcher() -> Path:
    """Return the path by which the user runs copair. A link is not resolved, since an upgrade can move its target."""
    called = Path(sys.argv[0]).absolute()
    if called.name == "copair" and called.is_file():
        return called
    return Path(sys.executable).with_name("copair")


def hook() -> Path:
    beside = launcher().with_name("copair-hook")
    if beside.exists():
        return beside
    return Path(sys.executable).with_name("copair-hook")


def remember_path() -> None:
    """Store the folders of the programs that copair needs, for `extend_path`."""
    executables = filter(None, map(shutil.which, NEEDED))
    folders = [str(Path(executable).absolute().parent) for executable in executables]
    records.write(private_folder(data_home()) / _file().name, list(dict.fromkeys(folders)))


def forget_path() -> None:
    _file().unlink(missing_ok=True)


def extend_path() -> None:
    """Append to PATH the folders in which `copair install` found the programs."""
    present = os.get_exec_path()
    if not exists(_file()):
        return
    remembered = records.read(_file(), list[str])
    missing = [folder for folder in remembered if folder not in present]
    if missing and not is_confined():
        os.environ["PATH"] = os.pathsep.join([*present, *missing])


def _file() -> Path:
    return data_home() / "path-v1.json"
