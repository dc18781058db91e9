"""Machines with no sandbox that can be trusted: what is refused, what still works, and the advice."""

from pathlib import Path

import pytest

from copair.sandbox import backend
from copair.testing import Call, Say, Shell
from tests.platforms import linux_only
from tests.sandbox.machines import (
    BLOCKED,
    ask_to_run,
    block_sandbox,
    open_sandbox,
    remove_sandbox,
    without_user_namespaces,
)
from tests.world import finding, review

READS = {
    "claude": [
        Call("Glob", {"pattern": "*.py"}),
        Call("Grep", {"pattern": "total =", "output_mode": "content"}),
        Call("Read", {"file_path": "app.py"}),
    ],
    "codex": [
        Call("mcp__copair__list", {"path": "."}),
        Call("mcp__copair__search", {"text": "total ="}),
        Call("mcp__copair__read", {"path": "app.py"}),
    ],
}


@pytest.mark.parametrize(
    ("break_sandbox", "cause"),
    [(remove_sandbox, "bubblewrap is not installed"), (block_sandbox, BLOCKED), (open_sandbox, "does not hold")],
)
def test_without_a_sandbox_no_command_runs_and_the_cause_is_named(world, break_sandbox, cause):
    break_sandbox(world)
    write = Call("Write", {"file_path": "new.py", "content": "x"})
    commands = ["touch ran", "echo a; touch ran", "echo $(touch ran)", "echo 'ALLOWED;' too", write]
    run, results = ask_to_run(world, commands, "--write", "--agent", "claude", "--allow", "echo")
    assert run.result["changed"] == ["new.py"]
    assert run.result["refused"] == commands[:3]
    assert cause in results[0]
    assert "ALLOWED; too" in results[3]
    assert cause in run.result["notices"][0]
    assert cause in world.ask("Do it.", "--write", "--agent", "claude", "--check", "true").error["message"]
    refusal = world.ask("Do it.", "--write", "--agent", "codex").error
    assert refusal["kind"] == "fence"
    assert cause in refusal["message"]


def test_a_named_check_runs_without_a_sandbox_only_if_the_user_allows_it(world):
    remove_sandbox(world)
    world.script(Say("Done."))
    args = ["Do it.", "--write", "--agent", "claude", "--check", "true"]
    assert "--checks-outside-sandbox" in world.ask(*args).error["message"]
    assert world.ask(*args, "--checks-outside-sandbox").result["checks"][0]["passed"]


def test_a_review_reads_through_plain_tools_where_user_namespaces_are_blocked(world, agent):
    world.script(Shell("echo RAN_$((1 + 1))"), *READS[agent], review(finding()))
    run = without_user_namespaces(world, "review", "--json", "--by", agent)
    refused, listed, searched, read = world.requests[-1].tool_results
    assert "this system blocks it" in refused
    assert "app.py" in listed
    assert "total = sum(values)" in searched
    assert "return total / len(values)" in read
    assert run.result["opened"] == ["app.py"]
    assert run.result["findings"][0]["status"] == "verified"


def test_a_question_is_answered_with_no_sandbox_installed(world, agent):
    remove_sandbox(world)
    run, results = ask_to_run(world, READS[agent][-1:], "--agent", agent)
    assert run.result["answer"] == "Done."
    assert "total = sum(values)" in results[0]


def test_a_reviewer_that_only_tried_commands_with_no_sandbox_is_inconclusive(world, agent):
    block_sandbox(world)
    world.script(Shell("cat app.py"), review())
    assert world.review("--by", agent).code == 5


@linux_only("the advice is about bubblewrap")
@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"/.dockerenv": ""}, "--security-opt"),
        ({"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}, "apparmor_parser -r"),
        ({"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "0\n"}, "max_user_namespaces"),
    ],
)
def test_the_advice_fits_what_blocks_the_sandbox(monkeypatch, files, advice):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "exists", lambda path: str(path) in files)
        patch.setattr(Path, "read_text", lambda path: files[str(path)])
        given = backend._advice_when_blocked()
    assert advice in given


@linux_only("it replaces bubblewrap")
def test_a_probe_that_fails_takes_back_an_earlier_pass(world, need):
    leak = world.root / "leak"
    source = f"""import os, sys
words = sys.argv[sys.argv.index("--") + 1 :] if os.path.exists({str(leak)!r}) else [{need("bwrap")!r}, *sys.argv[1:]]
os.execv(words[0], words)"""
    world.program("bwrap", source)
    world.env |= {"COPAIR_CLAUDE": "off", "COPAIR_CODEX": "off"}
    assert "denials hold" in world.copair("doctor").out
    leak.touch()
    assert "does not hold" in " ".join(world.copair("doctor", "--probe").out.split())
    assert "does not hold" in " ".join(world.copair("doctor").out.split())
