import os
import subprocess
import sys

import psutil
import pytest

from copair.base.process.orphans import SUPERVISOR
from copair.base.process.supervised import output_lines, supervised


def supervise(command, folder):
    return supervised(command, cwd=folder, env={"PATH": os.defpath}, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)


@pytest.mark.parametrize(
    ("command", "code"),
    [(["true"], 0), (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -9 $$"], 137), (["./missing"], 127)],
)
def test_the_exit_code_is_as_a_shell_would_report_it(tmp_path, command, code):
    with supervise(command, tmp_path) as process:
        list(output_lines(process))
    assert process.returncode == code


def test_a_last_line_with_no_line_break_is_not_lost(tmp_path):
    with supervise(["printf", r"one\n\ntwo"], tmp_path) as process:
        lines = [line for line in output_lines(process) if line is not None]
    assert lines == [b"one", b"", b"two"]


def test_leaving_the_block_stops_the_command_and_its_children(tmp_path):
    with supervise(["sh", "-c", "sleep 60 & echo $!; wait"], tmp_path) as process:
        child = psutil.Process(int(next(filter(None, output_lines(process)))))
    assert not child.is_running()


def test_the_supervisor_imports_only_os_and_select():
    script = """
import os, select, sys
before = set(sys.modules)
exec(open(sys.argv[1]).read(), {"__name__": "supervisor"})
print(*set(sys.modules) - before)
"""
    added = subprocess.check_output([sys.executable, "-P", "-S", "-c", script, SUPERVISOR], env={}, text=True)
    assert added.split() == []
