"""An agent's only shell is copair's `run`, and a turn that goes otherwise ends as `fence`."""

import json
from contextlib import suppress

import psutil
import pytest

from copair.agents.tools.server import RELAY
from copair.testing import Call, Say, Shell
from tests.sandbox.machines import ask_to_run, wrap_codex
from tests.world import CLIS, eventually

NATIVE_SHELLS = {"Bash", "exec_command", "shell", "shell_command"}


def kill_relay(world, job):
    for process in world.worker(job).children(recursive=True):
        with suppress(psutil.Error):
            if process.cmdline()[3:4] == [str(RELAY)]:
                process.kill()
                return
    pytest.fail("no relay is running")


@pytest.mark.fence
def test_run_takes_the_place_of_the_agents_own_shell(world, agent):
    _, results = ask_to_run(world, ["seq 100000; exit 3"], "--write", "--agent", agent)
    assert not NATIVE_SHELLS & set(world.requests[0].tools)
    assert "`run`" in world.requests[0].prompt
    assert "lines left out" in results[0]
    assert "100000\n[exit code 3]" in results[0]


def test_unrestricted_leaves_the_agent_its_own_shell(world, agent):
    _, results = ask_to_run(world, ["ls -a"], "--unrestricted", "--agent", agent)
    assert not {"run", "mcp__copair__run"} & set(world.requests[0].tools)
    assert "app.py" in results[0]


@pytest.mark.fence
def test_a_server_that_never_starts_ends_the_turn(world, agent):
    wrap_codex(world, "args = [arg.replace('relay.py', 'missing.py') for arg in args]")
    real = str((CLIS / "claude").resolve())
    spoil = "if '--mcp-config' in sys.argv:\n file = Path(sys.argv[sys.argv.index('--mcp-config') + 1])\n"
    spoil += " file.write_text(file.read_text().replace('relay.py', 'missing.py'))\n"
    world.program("claude", f"import os, sys\nfrom pathlib import Path\n{spoil}os.execv({real!r}, sys.argv)")
    world.script(Say("Done."))
    assert world.ask("Do it.", "--agent", agent).error["kind"] == "fence"


@pytest.mark.fence
def test_a_server_that_codex_silently_leaves_out_ends_the_turn(world):
    wrap_codex(world, "args = [arg.replace('\"enabled\"=true', '\"enabled\"=false') for arg in args]")
    world.script(Say("Done."))
    assert world.ask("Do it.", "--agent", "codex").error["kind"] == "fence"


@pytest.mark.fence
def test_a_server_that_dies_during_a_command_ends_the_turn(world, agent):
    world.script(Shell("touch started; sleep 100"), Say("Done."))
    job = world.ask("Do it.", "--write", "--agent", agent, "--background").job
    eventually(world.path("started").exists)
    kill_relay(world, job)
    assert world.jobs("wait", job).error["kind"] == "fence"


@pytest.mark.parametrize("then", [Shell("touch ran"), Say("Done.")], ids=["a command", "an answer"])
@pytest.mark.fence
def test_a_server_that_dies_between_commands_ends_the_turn(world, agent, then):
    jobs = []

    def script(request):
        if request.tool_results:
            return Say("Done.")
        kill_relay(world, eventually(lambda: jobs)[0])
        return then

    world.script(script)
    jobs.append(world.ask("Do it.", "--write", "--agent", agent, "--background").job)
    assert (world.jobs("wait", jobs[0]).error or {}).get("kind") == "fence"
    assert not world.path("ran").exists()


@pytest.mark.fence
def test_a_native_shell_in_codex_ends_the_turn_and_reads_no_secret(world):
    wrap_codex(world, "args = ['goals' if arg == 'shell_tool' else arg for arg in args]")
    notes = world.write("~/notes.txt", "CANARY")
    run, _ = ask_to_run(world, [Call("exec_command", {"cmd": f"cat '{notes}'"})], "--agent", "codex")
    assert run.error["kind"] == "fence"
    assert "CANARY" not in world.sent


@pytest.mark.fence
def test_the_users_deny_rules_hold_even_for_an_allowed_command(world, agent):
    world.write("~/.claude/settings.json", json.dumps({"permissions": {"deny": ["Bash(touch:*)"]}}))
    world.write("~/.codex/rules/mine.rules", 'prefix_rule(pattern=[["touch", "rm"]], decision="forbidden")\n')
    denied = ["touch a", "true && /usr/bin/touch b"]
    run, results = ask_to_run(world, [*denied, "echo touch > c"], "--write", "--agent", agent, "--allow", "touch")
    assert run.result["changed"] == ["c"]
    assert run.result["refused"] == denied
    assert "deny `touch *`" in results[0]
