"""Native Windows, imitated: Python says that it runs there, and has none of the modules that only POSIX has."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

SCRIPTS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["scripts"]
AS_ON_WINDOWS = """
import os, pkgutil, runpy, sys
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"]))
del os.fork, os.getuid, os.killpg
"""
STARTS = {name: f"pkgutil.resolve_name({target!r})()" for name, target in SCRIPTS.items()}
STARTS["python -m copair"] = "runpy.run_module('copair', run_name='__main__')"


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_every_entry_point_says_to_use_wsl(tmp_path, start):
    command = [sys.executable, "-c", AS_ON_WINDOWS + start, "--help"]
    done = subprocess.run(command, env={"HOME": str(tmp_path)}, input="", capture_output=True, text=True)
    (message,) = done.stderr.splitlines()
    assert "Use WSL 2" in message
    assert done.stdout == ""
    assert done.returncode == 1  # with 2, a hook would keep its session from stopping
