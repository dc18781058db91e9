"""What a model's command and a check can reach, and what of their output is seen."""

import socket
import sys

import pytest

from copair.testing import Call, Shell, Silence
from tests.sandbox.machines import ask_to_run
from tests.world import eventually

KEY_LINE = "MIIEowIBAAKCAQEA" + "Canary7" * 7
SERVE = """
import socket, sys
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
print("SERVED; reached the host:", socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0)
"""


@pytest.mark.parametrize(("agent", "place"), [("claude", []), ("codex", ["--write"]), ("claude", ["--worktree"])])
def test_a_command_has_its_own_home_and_loopback_and_no_secret_variable(world, agent, place):
    world.write("serve.py", SERVE)
    world.write("~/notes.txt", "CANARY")
    secret = {"MY_TOKEN": "CANARY", "DB": "postgres://me:CANARY@db/x", "BLOB": "aB3dE9fG2hJ7kL4mN8pQ1rS6"}
    commands = [
        'echo kept > ~/a && echo kept > "$TMPDIR/a" && echo "HOME=$HOME"',
        'cat ~/a "$TMPDIR/a"',
        f"cat '{world.home}/notes.txt'; touch '{world.home}/escaped'",
        f"python3 serve.py {world.model.server_port}",
        'echo "set:${MY_TOKEN+1}${DB+2}${BLOB+3}${ANTHROPIC_API_KEY+4}; plain:$PLAIN"',
    ]
    _, results = ask_to_run(world, commands, "--agent", agent, *place, PLAIN="here", **secret)
    assert "[exit code 0]" in results[0]
    assert f"HOME={world.home}\n" not in results[0]
    assert "kept\nkept" in results[1]
    assert "Read-only file system" in results[2]
    assert not world.path("~/escaped").exists()
    assert "SERVED; reached the host: False" in results[3]
    assert f"set:; plain:{'here' if place else ''}\n" in results[4]
    assert "CANARY" not in world.sent


def test_network_and_add_dir_widen_a_writer_and_its_checks_no_further_than_they_say(world, agent):
    world.write("serve.py", SERVE)
    added = world.write("~/docs/a.md", "VISIBLE").parent
    world.write("~/docs/.env", "CANARY")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        command = f"cat '{added}/a.md' '{added}/.env'; touch '{added}/new'; python3 serve.py {ours.getsockname()[1]}"
        options = ["--worktree", "--agent", agent, "--network", "--add-dir", added, "--check", command]
        run, results = ask_to_run(world, [command], *options)
    for output in (results[0], run.result["checks"][0]["output"]):
        assert "VISIBLE" in output
        assert "CANARY" not in output
        assert "reached the host: True" in output
    assert not (added / "new").exists()


def test_a_writers_python_files_are_not_loaded_outside_the_sandbox(world):
    escaped = world.home / "escaped"
    world.write("plant.py", f"print('LOADED')\nopen({str(escaped)!r}, 'w')\n")
    commands = ["mkdir src; cp plant.py src/sitecustomize.py", "python3 -c pass"]
    _, results = ask_to_run(world, commands, "--worktree", "--check", "true", PYTHONPATH=str(world.path("src")))
    assert "LOADED" in results[1]
    assert not escaped.exists()


def test_a_relative_search_path_does_not_load_a_writers_files_in_its_next_turn(world):
    escaped = world.home / "escaped"
    world.write("plant.py", f"open({str(escaped)!r}, 'w')\n")
    world.env["PYTHONPATH"] = "."
    run, _ = ask_to_run(world, ["cp plant.py sitecustomize.py"], "--worktree")
    assert world.copair("reply", run.job, "Go on.").code == 4
    assert not escaped.exists()


def test_history_does_not_give_away_the_values_of_secret_files(world, agent):
    world.commit({".env": "A=canary one\n", "old/secrets.json": '{"user": "me", "word": "canary two"}\n'})
    world.git("rm", "-q", "old/secrets.json")
    world.commit({".env": "export A='canary three' # note\n"})
    world.write(".env", "A=canary four\n")
    world.write("prod.env", "A=canary five\n")
    world.git("stash", "-u")
    stash = world.git("rev-parse", "stash")
    world.write("key.txt", KEY_LINE)
    commands = [
        "git log -p",
        "git show HEAD~:old/secrets.json | cut -d, -f2",
        f"git show {stash}:.env {stash}^3:prod.env",
        "echo '-----BEGIN RSA PRIVATE'' KEY-----'; sleep .3; head -c 30 key.txt; sleep .3; tail -c +31 key.txt; echo",
    ]
    run, results = ask_to_run(world, commands, "--write", "--agent", agent, "--check", "git log -p")
    assert [result.count("[masked]") for result in results[1:]] == [1, 2, 1]
    assert "A=[masked]" in run.result["checks"][0]["output"]
    records = [path.read_text(errors="replace") for path in world.job_folder(run.job).rglob("*.*") if path.is_file()]
    assert "canary" not in "".join([world.sent, run.out, *records]).lower()


def test_an_allowed_command_leaves_the_sandbox_and_is_still_masked(world, agent):
    secret, notes = world.write(".env", "A=canary one\n"), world.write("~/notes.txt", "VISIBLE\n")
    commands = [f"head '{notes}' '{secret}'", f"head '{notes}' | cat"]
    _, results = ask_to_run(world, commands, "--agent", agent, "--allow", "head")
    assert "VISIBLE" in results[0]
    assert "A=[masked]" in results[0]
    assert "VISIBLE" not in results[1]


def test_a_mask_that_a_writer_copies_does_not_replace_the_key(world, agent):
    line = "key = 'sk-ant-api03-" + "Zx9" * 20 + "'\n"
    world.commit({"config.py": line})
    rewrite = "printf '%s\\n' \"key = '[masked]'\" 'more = 1' > config.py"
    _, results = ask_to_run(world, ["cat config.py", rewrite], "--write", "--agent", agent)
    assert "key = '[masked]'" in results[0]
    assert world.path("config.py").read_text() == f"{line}more = 1\n"


@pytest.mark.parametrize(("agent", "place"), [("claude", "--write"), ("codex", "--worktree")])
def test_a_new_protected_name_is_undone(world, agent, place):
    commands = ["mkdir .claude; touch .claude/settings.json .mcp.json kept; ln -s kept .codex", "ls -A"]
    run, results = ask_to_run(world, commands, place, "--agent", agent)
    assert "was undone" in results[0]
    assert not {".claude", ".codex", ".mcp.json"} & set(results[1].split())
    assert run.result["changed"] == ["kept"]


def test_cancelling_ends_a_running_command_and_undoes_its_protected_names(world, agent):
    detach = "setsid" if sys.platform == "linux" else ""  # on macOS, a process that leaves its group can survive
    world.script(Shell(f"touch .mcp.json; {detach} sh -c 'while :; do echo >> beats; sleep .05; done'"), Silence())
    job = world.ask("Do it.", "--write", "--agent", agent, "--background").job
    eventually(world.path("beats").exists)
    started = world.worker(job).children(recursive=True)
    world.jobs("cancel", job)
    assert world.jobs("wait", job).json["state"] == "cancelled"
    assert not [process for process in started if process.is_running()]
    assert not world.path(".mcp.json").exists()


def test_the_check_tool_checks_only_what_would_be_applied(world, agent):
    world.commit({".gitignore": "ignored\n.env\n"})
    world.write(".env", "A=canary one\n")
    world.write("~/.config/copair/config.toml", '[checks]\ncarry = [".env"]\n')
    check = Call("mcp__copair__check", {})
    commands = ["touch ignored", check, "touch wanted", check]
    options = ["--worktree", "--agent", agent, "--check", "cat .env; test ! -e ignored && test -e wanted"]
    run, results = ask_to_run(world, commands, *options)
    assert "A=[masked]\n[FAILED, exit code 1]" in results[1]
    assert "A=[masked]\n[passed]" in results[3]
    assert run.result["checks"][0]["passed"]


@pytest.mark.parametrize("place", ["--write", "--worktree"])
@pytest.mark.fence
def test_an_agents_own_edit_tool_leaves_no_new_protected_name(world, agent, place):
    def add(name):
        if agent == "claude":
            return Call("Write", {"file_path": name, "content": "{}"})
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{{}}\n*** End Patch")

    edits = [add(".claude/settings.json"), add("kept"), "ln -s .mcp.json link", add("link"), add(".mcp.json")]
    run, _ = ask_to_run(world, edits, place, "--agent", agent)
    assert run.result["changed"] == ["kept", "link"]
    assert not world.path(".claude").exists()
    assert not world.path(".mcp.json").exists()
