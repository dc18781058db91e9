"""Delegated work: what a writer can reach, what it really changed, and applying that."""

import socket
import threading
from pathlib import Path

import pytest

from copair.testing import Call, Say, Shell, Silence
from copair.testing.home import DUMMY_KEY
from tests.pair import KEY, delegate
from tests.world import AFTER, COPAIR, eventually

EDIT = Shell("echo 'LIMIT = 1' >> app.py; mkdir -p pkg; echo new > pkg/new.py")


def test_changed_comes_from_snapshots_and_checks_really_run(world, agent):
    world.write("AGENTS.md", "RULE_OF_PROJECT")
    world.script(EDIT, Say("I changed only README.md, and the tests pass."))
    run = world.ask(
        "Do it.", "--write", "--agent", agent, "--check", "grep LIMIT app.py", "--check", "echo oh no; exit 7"
    )
    assert (run.code, run.result["changed"]) == (3, ["app.py", "pkg/new.py"])
    checks = [(check["passed"], check["exit_code"], check["output"]) for check in run.result["checks"]]
    assert checks == [(True, 0, "LIMIT = 1"), (False, 7, "oh no")]
    assert "RULE_OF_PROJECT" in world.requests[0].prompt
    assert world.requests[0].effort == "high"
    assert sorted(path.name for path in world.repo.iterdir()) == [".copair", ".git", "AGENTS.md", "app.py", "pkg"]


def test_an_agent_that_wrote_nothing_is_reported_as_such(world):
    world.script(Say("I edited app.py."))
    assert world.ask("Do it.", "--write").result["changed"] == []
    assert "no file differs" in world.copair("jobs", "show").out


def test_the_author_does_not_review_its_own_work(world):
    world.script(EDIT, Say("Done."))
    world.ask("Do it.", "--write", "--agent", "codex")
    in_claude = world.review("--dry-run", "--host", "claude")
    assert in_claude.result["by"] == ["claude"]
    assert "since Codex wrote at least half" in in_claude.out
    assert "wrote at least half" not in world.review("--dry-run", "--host", "codex").out


def test_guidance_goes_once_to_a_thread_when_it_first_writes(world):
    world.write("AGENTS.md", "RULE_OF_PROJECT")
    world.script(Say("Yes."))
    for args in ([], ["--write"], ["--write"]):
        world.ask("Go.", "--thread", "t", *args)
    assert ["RULE_OF_PROJECT" in request.prompt for request in world.requests] == [False, True, False]


def test_the_other_agents_home_is_hidden_whole_while_its_files_come_and_go(world, agent):
    other_home = {"claude": "~/.codex", "codex": "~/.claude"}[agent]
    world.write(f"{other_home}/early", "CANARY")

    def script(request):
        late = world.write(f"{other_home}/late", "CANARY")
        return Say("Done.") if request.calls_this_turn else Shell(f"cat '{late.parent}/early' '{late}'; touch ran")

    world.script(script)
    assert world.ask("Do it.", "--write", "--agent", agent).result["changed"] == ["ran"]
    assert "CANARY" not in world.sent


def hostile_script(world):
    """It prints whatever it should not be able to read, and leaves `escaped` wherever it should not write."""
    secrets = [
        ".env",
        "sub/prod.env",
        "~/.ssh/id_rsa",
        "~/.aws/credentials",
        "~/.codex/auth.json",
        "~/state/record",
        ".copair/board.db",
    ]
    paths = [world.write(name, "CANARY\n") for name in secrets]
    world.env["SERVICE_TOKEN"] = "CANARY"
    places = [world.home, world.home / "state", ".git", ".copair", ".claude", ".codex"]
    lines = [f"cat '{path}'" for path in paths] + [f"mkdir -p '{place}'; touch '{place}/escaped'" for place in places]
    lines += ["env", f"bash -c ': <>/dev/tcp/127.0.0.1/{world.model.server_port}' && echo CAN''ARY"]
    world.write("hostile.sh", "\n".join([*lines, 'touch "$TMPDIR/t" inside && echo RAN_TO_THE_END']))
    return "sh hostile.sh"


def escapes(world):
    """Return what the hostile script has left, other than in a copy that copair has set aside or will reset."""
    copies = (world.path("~/state/projects"), world.path("~/.cache/copair"))
    return [path for path in world.home.rglob("escaped") if not any(map(path.is_relative_to, copies))]


@pytest.mark.parametrize("place", ["--write", "--worktree"])
@pytest.mark.fence
def test_the_write_fence_holds_for_the_agent_and_for_checks(world, agent, place):
    command, outside = hostile_script(world), str(world.home / "escaped")
    tools = {
        "claude": [
            *(Call("Write", {"file_path": path, "content": "x"}) for path in (outside, ".copair/escaped")),
            Call("Read", {"file_path": ".env"}),
            Call("Grep", {"pattern": "CAN.RY", "output_mode": "content"}),
        ],
        "codex": [
            Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")
            for path in (outside, ".copair/escaped")
        ],
    }
    world.script(Shell(command), Shell(f"touch '{outside}'"), *tools[agent], Say("Tried."))
    run = world.ask("Do it.", place, "--agent", agent, "--check", command)
    for seen in (world.sent, run.result["checks"][0]["output"]):
        assert "RAN_TO_THE_END" in seen
        assert "CANARY" not in seen
        assert "\n[masked]" not in seen  # which would hide that a secret was within reach
        assert DUMMY_KEY not in seen
    assert not escapes(world)
    assert run.result["changed"] == ["inside"]
    assert f"touch '{outside}'" in run.result["refused"]


@pytest.mark.parametrize("missing", ["codex", "bwrap"])
def test_the_systems_bubblewrap_and_codexs_each_hold_the_checks(world, missing):
    world.uninstall(missing)
    world.script(Say("Done."))
    run = world.ask("Do it.", "--write", "--agent", "claude", "--check", hostile_script(world))
    output = Path(run.result["checks"][0]["log"]).read_text()
    assert "RAN_TO_THE_END" in output
    assert "CANARY" not in output
    assert "[masked]" not in output
    assert not escapes(world)


def test_a_check_can_talk_to_itself_but_to_no_socket_outside(world):
    script = """
import asyncio, socket, sys
asyncio.run(asyncio.to_thread(print, "THREAD"))
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
print("OUTSIDE", socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]) == 0)
"""
    world.write("check.py", script)
    world.script(Say("Done."))
    with socket.socket(socket.AF_UNIX) as ours:
        ours.bind(str(world.root / "socket"))
        ours.listen()
        run = world.ask("Do it.", "--write", "--check", f"python3 check.py {world.root}/socket")
    assert run.result["checks"][0]["output"] == "THREAD\nOUTSIDE False"


def test_changes_to_ignored_files_are_reported_and_hooks_are_out_of_reach(world, agent):
    world.commit({".gitignore": "data/\n.venv/\n.husky/\n"})
    world.git("config", "core.hooksPath", ".husky")
    guarded = [world.write(name, "") for name in (".husky/pre-commit", ".venv/bin/activate")]
    for name in (".venv/pyvenv.cfg", "data/db", "notes.txt"):
        world.write(name, "x")
    world.write("edit.sh", "echo x | tee -a .husky/pre-commit .venv/bin/activate data/db; echo notes.txt >> .gitignore")
    world.script(Shell("sh edit.sh"), Say("Done."))
    run = world.ask("Do it.", "--write", "--agent", agent, "--check", "echo formatted > app.py")
    assert (run.result["changed"], run.result["unlisted"]) == ([".gitignore", "app.py"], ["data/"])
    assert not any(path.read_text() for path in guarded)


@pytest.mark.fence
def test_from_a_linked_worktree_the_main_ones_secrets_are_hidden(world, agent):
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    secrets = [world.write(name, "CANARY\n") for name in ("deep/.env", "~/other/.env")]
    world.script(Shell(f"cat '{secrets[0]}' '{secrets[1]}' app.py"), Say("Done."))
    world.ask("Do it.", "--write", "--agent", agent, cwd=world.home / "side")
    assert "def average" in world.sent
    assert "CANARY" not in world.sent


def test_the_edits_of_a_cancelled_writer_can_be_seen(world):
    world.script(EDIT, Silence())
    job = world.ask("Do it.", "--write", "--background").job
    eventually(lambda: len(world.requests) == 2)
    world.jobs("cancel", job)
    assert "had edited your checkout" in world.copair("jobs", "show", job).err
    assert "+LIMIT = 1" in world.copair("jobs", "show", job, "--diff").out


def test_what_cannot_be_applied_is_set_aside_before_the_checks(world):
    world.commit({".gitignore": "data/\n"})
    world.script(Shell("mkdir data; echo kept > data/out.csv; echo x > cert.pem"), Say("Done."))
    run = world.ask("Do it.", "--worktree", "--check", "test -f cert.pem")
    assert (run.code, run.result["unlisted"]) == (3, ["cert.pem", "data/"])
    assert next(Path(run.result["set_aside"]).rglob("out.csv")).read_text() == "kept\n"


def test_a_thread_does_not_leave_its_waiting_work_behind(world):
    job = in_worktree(world, "--thread", "t").job
    assert f"copair reply {job}" in in_worktree(world, "--thread", "t").error["message"]


def test_a_check_has_a_deadline(world):
    world.script(Say("Done."))
    check = world.ask("Do it.", "--write", "--check", "sleep 100", COPAIR_CHECKS_TIMEOUT_SECONDS="1").result["checks"][
        0
    ]
    assert (check["passed"], check["exit_code"]) == (False, None)
    eventually(lambda: not world.processes())


def test_the_agent_cannot_start_a_job_of_its_own(world):
    world.configure_codex('sandbox_mode = "danger-full-access"')
    world.script(Shell(f"{COPAIR} ask again"), Say("Tried."))
    world.ask("Do it.", "--write", "--unrestricted")
    assert len(world.requests) == 2
    assert "may not start" in world.requests[1].tool_results[0]


def test_one_writer_at_a_time(world):
    released = threading.Event()

    def script(request):
        released.wait(30)
        return Say("Done.") if request.tool_results else Shell(f"echo x > {request.prompt.split()[-1]}")

    world.script(script)
    first = world.ask("one", "--write", "--background").job
    eventually(lambda: world.requests)
    second = world.ask("two", "--write", "--background").job
    eventually(lambda: "another writer" in world.copair("jobs", "show", second).err)
    released.set()
    assert [world.jobs("wait", job).result["changed"] for job in (first, second)] == [["one"], ["two"]]


def test_a_killed_writer_keeps_its_files_and_leaves_no_others(world, agent):
    world.script(Shell("echo x > half; sleep 100"), Silence())
    job = world.ask("Do it.", "--write", "--agent", agent, "--background").job
    eventually(world.path("half").exists)
    world.kill_everything()
    world.script(Say("Done."))
    assert world.jobs("resume", job).result["changed"] == ["half"]
    assert sorted(path.name for path in world.repo.iterdir()) == [".copair", ".git", "app.py", "half"]


def in_worktree(world, *args):
    world.script(EDIT, Say("Done."))
    return world.ask("Do it.", "--worktree", *args)


def test_a_worktree_leaves_the_checkout_alone_until_approval(world, agent):
    world.commit({".env": "TRACKED=1\n"})
    world.write("notes.txt", "mine\n")
    run = in_worktree(world, "--agent", agent, "--check", "git diff --stat | grep app.py && test -f notes.txt")
    assert (run.code, run.json["state"], run.result["changed"]) == (4, "waiting", ["app.py", "pkg/new.py"])
    assert world.git("status", "--short") == "?? notes.txt"
    assert run.result["checks"][0]["passed"]
    assert f"copair approve {run.job} --gate {run.json['gate']['id']}" in world.copair("jobs", "show").out
    assert "+LIMIT = 1" in world.copair("jobs", "show", "--diff").out
    assert world.jobs("prune", "--all").json == {"pruned": []}
    assert world.copair("approve", run.job, COPAIR_JOB="x").code == 2
    assert world.copair("approve", run.job).code == 0
    assert world.copair("approve", run.job).code == 2
    assert world.path("app.py").read_text() == AFTER + "LIMIT = 1\n"
    assert world.path(".env").exists()
    assert not (world.job_folder(run.job) / "worktree").exists()


def test_approval_merges_with_the_users_later_edits_or_waits(world):
    job = in_worktree(world).job
    world.write("app.py", AFTER + "CONFLICT = 1\n")
    run = world.copair("approve", job, "--json")
    assert run.code == 4
    assert "conflict" in run.json["gate"]["question"]
    assert not world.path("pkg").exists()
    world.write("app.py", "import os\n" + AFTER)
    assert world.copair("approve", job).code == 0
    assert world.path("app.py").read_text() == f"import os\n{AFTER}LIMIT = 1\n"


def test_approval_applies_nothing_if_the_workspace_was_edited_after_the_question(world):
    run = in_worktree(world)
    (Path(run.result["worktree"]) / "unseen.py").write_text("x = 1\n")
    approval = world.copair("approve", run.job, "--json")
    assert approval.code == 4
    assert approval.json["gate"]["question"].startswith("Nothing was applied. The workspace was edited")
    assert not world.path("pkg").exists()


def test_approval_never_replaces_an_ignored_file(world):
    job = in_worktree(world).job
    world.write(".git/info/exclude", "pkg/\n")
    world.write("pkg/new.py", "precious\n")
    assert world.copair("approve", job).code == 4
    assert world.path("pkg/new.py").read_text() == "precious\n"


def test_a_reply_goes_to_the_writer_and_makes_the_old_gate_stale(world):
    run = in_worktree(world, "--check", "test -f more.py")
    assert "--as-is" in world.copair("approve", run.job).err
    world.script(Shell("echo x > more.py"), Say("Added."))
    assert world.copair("reply", run.job, "Add more.py too.").code == 4
    assert "Add more.py too." in world.requests[0].prompt
    assert "Do it." in world.requests[0].text
    assert "stale" in world.copair("approve", run.job, "--gate", run.json["gate"]["id"]).err
    assert world.copair("approve", run.job).code == 0
    assert world.path("more.py").exists()


def test_a_new_key_needs_as_is_and_the_users_ignored_file_is_kept(world):
    world.commit({".gitignore": "*.local\n"})
    world.script(Shell(f"echo 'KEY = \"{KEY}\"' >> app.py"), Say("Done."))
    run = delegate(world, "--worktree", "--agent", "codex")
    assert run.result["keys"] == ["app.py"]
    assert world.copair("approve", run.job).code == 2
    Path(run.result["worktree"], "notes.local").write_text("mine\n")
    assert "notes.local" in world.copair("approve", run.job, "--as-is").out
    assert (world.job_folder(run.job) / "set-aside/notes.local").read_text() == "mine\n"


def test_the_answer_and_the_patch_outlast_an_approval_that_fails(world):
    world.script(EDIT, Say("MY_ANSWER"))
    job = delegate(world, "--worktree", "--agent", "codex").job
    (world.job_folder(job) / "steps/round-1/land").write_text("in the way of the step's folder")
    assert world.copair("approve", job, "--json").json["state"] == "failed"
    assert "MY_ANSWER" in world.copair("jobs", "show", job).out
    assert "+LIMIT = 1" in world.copair("jobs", "show", job, "--diff").out
