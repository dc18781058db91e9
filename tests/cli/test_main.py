"""What all commands have in common: help, examples and completion."""

import re
import shlex

import pytest

from tests.cli.helpers import COMMANDS, parse


@pytest.mark.parametrize("path", COMMANDS)
def test_help_has_examples_that_parse(path, tmp_path, monkeypatch):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/todo.db").touch()
    monkeypatch.chdir(tmp_path)
    unquoted = re.sub(r'"[^"]*"', "TEXT", COMMANDS[path].help.partition("Example")[2])
    examples = re.findall(r"copair [^|&<>)\n]*", unquoted)
    assert examples
    for example in examples:
        parse(shlex.split(example, comments=True))


def test_no_summary_is_cut_short(world):
    for group in ([], ["todo"], ["jobs"]):
        assert not re.search(r"(?m)\w,?\.\.\.$", world.copair(*group, "--help").out)


def test_bash_completes_commands_options_files_and_jobs(world):
    def offered(line):
        script = """
            eval "$(_COPAIR_COMPLETE=bash_source copair)"
            compopt() { echo "$2"; }
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _copair_completion copair
            printf '%s\\n' "${COMPREPLY[@]}"
        """
        return world.run("bash", "-c", script, "bash", "copair", *line.split(" ")).out.strip().splitlines()

    assert offered("re") == ["review", "research", "reply"]
    assert offered("review --by c") == ["claude", "codex"]
    assert offered("review --sta") == ["--staged", "--stall-timeout"]
    assert offered("ask --attach ") == ["default"]  # bash then offers files
    job = world.review("--staged").job
    assert offered("jobs show ") == offered("approve 2") == [job]
