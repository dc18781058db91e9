"""Keeping a Mac awake, with a script in place of caffeinate."""

import os
import sys

import psutil
import pytest

from copair.base.process.platform import kept_awake
from tests.world import eventually


@pytest.fixture
def mac(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("PATH", str(tmp_path))


def test_caffeinate_watches_this_process_and_ends_with_the_block(mac, tmp_path):
    program, said = tmp_path / "caffeinate", tmp_path / "said"
    program.write_text(f"#!/bin/sh\necho $$ \"$@\" > '{said}'\nexec /bin/sleep 60\n")
    program.chmod(0o755)
    with kept_awake(on_failure=pytest.fail):
        pid, *arguments = eventually(lambda: said.exists() and said.read_text().split())
        assert arguments == ["-i", "-s", "-w", str(os.getpid())]
        assert psutil.pid_exists(int(pid))
    assert not psutil.pid_exists(int(pid))


def test_a_missing_caffeinate_is_reported_and_stops_nothing(mac):
    notices = []
    with kept_awake(on_failure=notices.append):
        assert "may go to sleep" in notices[0]
