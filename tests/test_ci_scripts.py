"""The scripts in .ci, with stand-ins for the package managers."""

import shutil
import subprocess
from pathlib import Path

import pytest

CI = Path(__file__).parents[1] / ".ci"
PRESENT = ["cc", "cmake", "npm", "cargo", "git-lfs", "ssh-keygen", "gh", "initdb"]


def install(folder, system, user_id, *managers):
    """Run .ci/install where only the PRESENT programs are installed. The managers print how they were called."""
    scripts = {"uname": f"echo {system}", "id": f"echo {user_id}"}
    scripts |= dict.fromkeys([*PRESENT, *managers], 'echo "${0##*/} $*"')
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return subprocess.run([CI / "install"], env={"PATH": folder, "HOME": folder}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("system", "user_id", "start", "end"),
    [
        ("Linux", 0, "apt-get install", " bubblewrap git-crypt tmux chromium"),
        ("Linux", 1000, "sudo apt-get install", " bubblewrap git-crypt tmux chromium"),
        ("Darwin", 501, "brew install", "--quiet git-crypt tmux"),
    ],
)
def test_only_what_is_missing_is_installed(tmp_path, system, user_id, start, end):
    command = install(tmp_path, system, user_id, "sudo", "apt-get", "brew").stdout.splitlines()[-1]
    assert command.startswith(start)
    assert command.endswith(end)


def test_a_user_without_sudo_is_told_what_is_missing(tmp_path):
    done = install(tmp_path, "Linux", 1000, "apt-get")
    assert done.returncode == 1
    assert "bubblewrap git-crypt tmux chromium" in done.stderr


def test_a_command_run_as_a_user_is_bound_by_permissions(tmp_path):
    (tmp_path / "file").touch(mode=0)
    done = subprocess.run([CI / "as-user", shutil.which("cat"), tmp_path / "file"], capture_output=True, text=True)
    assert "Permission denied" in done.stderr
