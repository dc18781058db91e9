"""What the action installs. The package managers and AppArmor are stand-ins that log their arguments."""

import pytest

from tests.action.helpers import ROOT, run_step

LOG = 'echo "${0##*/} $*" >> "$HOME/log"'
PROGRAMS = {
    "python": f'{LOG}; mkdir -p venv/bin; [ "$2" != venv ] || cp "$0" venv/bin',
    "npm": LOG,
    "apt-get": LOG,
    "sudo": '"$@"',
    "sysctl": 'echo "$RESTRICTED"',
    "apparmor_parser": f'{LOG}; touch "$HOME/profile"',
    "bwrap": '[ "$RESTRICTED" = 0 ] || [ -e "$HOME/profile" ]',
}


@pytest.mark.parametrize("is_restricted", [False, True])
def test_copair_comes_from_the_action_and_apparmor_is_changed_only_if_need_be(empty_world, is_restricted):
    for name, script in PROGRAMS.items():
        empty_world.write(empty_world.bin / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    inputs = {"PYTHON": "python", "AGENTS": "claude", "CLAUDE_RELEASE": "2.1.358", "CODEX_RELEASE": "latest"}
    run, _ = run_step(empty_world, "install", RESTRICTED=str(int(is_restricted)), **inputs)
    _, pip, npm, *rest = empty_world.path("~/log").read_text().splitlines()
    assert (run.code, run.out) == (0, "")
    assert pip.endswith(f" {ROOT}")
    assert npm.endswith(" @anthropic-ai/claude-code@2.1.358")
    assert [line.split()[0] for line in rest] == ["apt-get", "apt-get", "apparmor_parser"] * is_restricted
