"""Second opinions and threads."""

import shutil
import threading
import time

import pytest

from copair.testing import Call, Say, Shell, Silence
from tests.world import CLIS, TRICKY, eventually, usage_limit


def answers(world):
    world.script(lambda request: Say(f"ANSWER_{len(world.requests)}"))


def test_a_question_comes_with_the_log_and_its_attachments(world, agent):
    world.script(Say("Because."))
    trace = world.write("~/trace.log", "déjà vu\r\n".encode("utf-16"))
    run = world.ask("-", "--agent", agent, "--attach", trace, stdin=TRICKY)
    assert (run.code, run.result["answer"], run.result["changed"]) == (0, "Because.", None)
    prompt = world.requests[0].prompt
    assert TRICKY in prompt
    assert "déjà vu" in prompt
    assert "\nWork\n" in prompt
    assert world.requests[0].effort == "medium"
    assert world.copair("jobs", "show").out.startswith("Because.\n")


def test_the_default_agent_is_not_the_host_and_a_profile_sets_the_model(world):
    answers(world)
    assert world.ask("Hm?", "--profile", "search", CODEX_SESSION_ID="s").result["agent"] == "claude"
    assert "sonnet" in world.requests[0].model


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["Hm?", "--attach", ".env"],
        ["Hm?", "--attach", "missing"],
        ["Hm?", "--profile", "x"],
        ["Hm?", "--check", "true"],
    ],
)
def test_wrong_usage_calls_no_model(world, args):
    world.write(".env", "A=1")
    assert world.ask(*args).code == 2
    assert not world.requests


def test_without_git_nothing_of_the_folder_is_shown(empty_world):
    empty_world.write("diary.txt", "x")
    empty_world.script(Shell("ls"), Say("Empty."))
    assert empty_world.ask("What is here?").code == 0
    assert "diary" not in empty_world.sent


def test_threads_used_in_turn_each_resume_their_own(world, agent):
    answers(world)
    for name in ("A", "B"):
        world.ask(f"first of {name}", "--agent", agent, "--thread", name)
    other_model = {"claude": "sonnet", "codex": "luna"}[agent]
    run = world.ask("second of A", "--thread", "A", "--model", other_model)
    last = world.requests[-1]
    assert "first of A" in last.text
    assert "ANSWER_1" in last.text
    assert "first of B" not in last.text
    assert other_model in last.model
    assert run.result["usage"]["input_tokens"] == 1000
    world.ask("anew", "--agent", agent, "--thread", "A", "--fresh")
    assert "first of A" not in world.requests[-1].text
    assert world.ask("x", "--thread", "A", "--agent", {"claude": "codex", "codex": "claude"}[agent]).code == 2
    assert world.copair("threads", "forget", "B").code == 0
    assert [thread["name"] for thread in world.copair("threads", "--json").json] == ["A"]


def test_each_host_session_has_its_own_thread(world):
    answers(world)
    for session in ("one", "two", "one"):
        world.ask(f"from {session}", "--session-thread", CLAUDE_CODE_SESSION_ID=session)
    assert "ANSWER_1" in world.requests[-1].text
    assert "from two" not in world.requests[-1].text


def test_a_second_caller_waits_its_turn(world, agent):
    released = threading.Event()
    world.script(lambda request: (released.wait(30), Say(f"ANSWER_{len(world.requests)}"))[1])
    world.ask("first", "--agent", agent, "--thread", "t", "--background")
    eventually(lambda: world.requests)
    second = world.ask("second", "--agent", agent, "--thread", "t", "--background").job
    eventually(lambda: "for the thread" in world.copair("jobs", "show", second).err)
    released.set()
    assert world.jobs("wait", second).code == 0
    assert "ANSWER_1" in world.requests[1].text


def test_a_lost_thread_is_an_error(world, agent):
    answers(world)
    world.ask("first", "--agent", agent, "--thread", "t")
    shutil.rmtree(world.path({"claude": "~/.claude/projects", "codex": "~/.codex/sessions"}[agent]))
    run = world.ask("second", "--thread", "t")
    assert (run.code, len(world.requests)) == (1, 1)
    assert "--fresh" in run.error["message"]


@pytest.mark.parametrize("fault", ["stalled", "killed", "limited"])
def test_an_interrupted_turn_continues_in_its_thread(world, agent, fault):
    limit = usage_limit(world, agent, int(time.time()) + 600)
    world.script(Say("REMEMBER_ME"), limit if fault == "limited" else Silence())
    world.ask("first", "--agent", agent, "--thread", "t")
    job = world.ask("THE_QUESTION", "--thread", "t", "--background", "--stall-timeout", "3").job
    eventually(lambda: len(world.requests) == 2)
    if fault == "killed":
        world.worker(job).kill()
    assert world.jobs("wait", job).json["state"] == {"stalled": "failed", "killed": "crashed"}.get(fault, fault)
    world.script(Say("Done."))
    assert world.jobs("resume", job, "--stall-timeout", "60").result["answer"] == "Done."
    assert "REMEMBER_ME" in world.sent
    assert "THE_QUESTION" in world.sent


@pytest.mark.fence
def test_a_resumed_thread_cannot_write_though_the_user_grants_full_access(world, agent):
    world.configure_codex('sandbox_mode = "danger-full-access"')
    world.write(
        "~/.claude/settings.json", '{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Write"]}}'
    )
    world.script(Say("Hello."), Shell(f"touch '{world.repo}/written' written"), Say("Tried."))
    for question in ("first", "second"):
        assert world.ask(question, "--agent", agent, "--thread", "t").code == 0
    assert not list(world.home.rglob("written"))
    world.script(Shell(f"touch '{world.repo}/written'"), Say("Done."))
    assert world.ask("third", "--thread", "t", "--unrestricted").code == 0
    assert world.path("written").exists()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("args[args.index('--tools') + 1] += ',Bash'", "Bash"),
        ("args.append('--model=haiku')", "haiku"),
        ("os.chdir('/usr')", "/usr"),
    ],
)
@pytest.mark.fence
def test_claude_must_start_as_it_was_asked_to(world, change, named):
    real = str((CLIS / "claude").resolve())
    world.program("claude", f"import os, sys\nargs = sys.argv\nif '-p' in args: {change}\nos.execv({real!r}, args)")
    world.script(Call("Read", {"file_path": "app.py"}), Silence())
    error = world.ask("Hm?", "--agent", "claude").error
    assert error["kind"] == "fence"
    assert named in error["message"]


def test_a_cli_that_is_too_old_is_refused(world, agent):
    world.program(agent, "print('0.1.0')")
    error = world.ask("Hm?", "--agent", agent).error
    assert error["kind"] == "fence"
    assert "or newer" in error["message"]


def test_usage_is_totalled_and_outlasts_its_jobs(world):
    world.review()
    answers(world)
    for _ in range(2):
        world.ask("Hm?", "--agent", "claude", "--thread", "t")
    world.jobs("prune", "--all")
    report = world.copair("usage", "--json").json
    rows = [(row["agent"], row["kind"], row["input_tokens"], row["cost_usd"]) for row in report["rows"]]
    assert rows == [("claude", "ask", 2000, 0.012), ("codex", "review", 1000, None)]
    assert "at least $0.012" in world.copair("usage").out
