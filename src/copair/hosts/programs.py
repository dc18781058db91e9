"""Finding copair and the agents from a host whose shell resets PATH."""

import os
import shutil
import sys
from pathlib import Path

from copair.base import records
from copair.base.project import data_home, is_confined, private_folder
from copair.config.model import AGENTS

NEEDED = (*AGENTS, "node", "git", "bwrap")


def launcher() -> Path:
    """The path by which the user runs copair. It is not resolved, since its target can move in an upgrade."""
    called = Path(sys.argv[0]).absolute()
    return called if called.name == "copair" and called.is_file() else Path(sys.executable).with_name("copair")


def hook() -> Path:
    beside = launcher().with_name("copair-hook")
    return beside if beside.exists() else Path(sys.executable).with_name("copair-hook")


def remember_path() -> None:
    folders = [str(Path(found).absolute().parent) for name in NEEDED if (found := shutil.which(name))]
    records.write(private_folder(data_home()) / _file().name, list(dict.fromkeys(folders)))


def forget_path() -> None:
    _file().unlink(missing_ok=True)


def extend_path() -> None:
    """After the present PATH, the folders in which `copair install` found the programs."""
    present = os.get_exec_path()
    missing = [folder for folder in records.read_optional(_file(), list[str]) or [] if folder not in present]
    if missing and not is_confined():
        os.environ["PATH"] = os.pathsep.join([*present, *missing])


def _file() -> Path:
    return data_home() / "path-v1.json"
