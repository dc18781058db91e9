"""The loop, through its commands and its hook."""

import json
import sqlite3
from contextlib import closing

import pytest

from copair.loop.rounds import gives_promise
from copair.standin import Say
from tests.world import COPAIR

LAW = ".claude/work-loop.local.md"
PROMISE = "<promise>DONE: all green</promise>"
OWNER = {"CLAUDE_CODE_SESSION_ID": "owner"}


def law(world, front="", text="THE_LAW", name=LAW):
    return world.write(name, f"---\ncompletion_promise: DONE: all green\n{front}\n---\n{text}\n")


def start(world, *args, **env):
    return world.copair("loop", "start", *args, **(env or OWNER))


def status(world, name="work"):
    return world.copair("loop", "status", name, "--json").json[0]


@pytest.fixture
def looping(world):
    law(world)
    assert start(world).code == 0
    return world


def test_only_the_owner_is_continued(looping):
    before = looping.path(LAW).read_bytes()
    others = [
        {"session_id": "other"},
        {"session_id": None},
        {"agent_id": "sub"},
        {"name": "SubagentStop"},
        {"env": {"COPAIR_JOB": "j"}},
    ]
    assert [looping.hook(**event) for event in others] == [{}] * 5
    assert (status(looping)["iteration"], status(looping)["hook_fired"]) == (0, None)
    answer = looping.hook(cwd=str(looping.write("deep/file", "").parent))
    assert answer["decision"] == "block" and "THE_LAW" in answer["reason"] and PROMISE in answer["reason"]
    assert (status(looping)["iteration"], status(looping)["session"], looping.path(LAW).read_bytes()) == (
        1,
        "owner",
        before,
    )


def test_a_session_is_needed_and_can_own_one_law(looping):
    law(looping, text="OTHER_LAW", name=".claude/other-loop.local.md")
    assert looping.copair("loop", "start", "other").code == start(looping, "other").code == 2
    assert start(looping, "other", "--session", "second").code == 0
    for _ in range(2):
        assert "OTHER_LAW" in looping.hook(session_id="second", host="codex")["reason"]
    assert "THE_LAW" in looping.hook()["reason"]
    assert (status(looping)["iteration"], status(looping, "other")["iteration"]) == (1, 2)
    start(looping, "work", "--session", "third")
    assert looping.hook() == {}


@pytest.mark.parametrize(
    ("reply", "finishes"),
    [
        (f"Done.\n\n{PROMISE}\n", True),
        (f"```\ncode\n```\n{PROMISE}", True),
        (f"I will say {PROMISE}", False),
        (f"{PROMISE}\nbut not yet", False),
        (f"```\n{PROMISE}\n```", False),
        (f"````\n```\n{PROMISE}", False),
        (f"Like so:\n\n    {PROMISE}", False),
        ("<promise>DONE</promise>", False),
    ],
)
def test_the_promise_must_stand_alone(reply, finishes):
    assert gives_promise(reply, "DONE: all green") == finishes


@pytest.mark.parametrize("key", ["message", "payload"])
def test_the_promise_is_seen_in_a_transcript_with_a_broken_line(looping, key):
    said = json.dumps({key: {"role": "assistant", "content": [{"text": PROMISE}]}})
    looping.hook(transcript_path=str(looping.write("~/transcript", f'{{"cut\n{said}\n[]\n{{"half')))
    assert status(looping)["state"] == "finished"


def test_the_board_has_the_last_word_and_areas_confine_the_session(world):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front", "--severity", "critical")
    world.todo("add", "OURS", "--area", "back")
    law(world, "areas:\n  - back\n  - ai")
    start(world)
    assert world.todo("next", **OWNER).json["task"]["title"] == "OURS"
    assert world.todo("next", "--area", "front", "--claim", "--as", "x", **OWNER).json["task"] is None
    for command in (["claim", "MY-001"], ["move", "MY-001", "in_progress"], ["edit", "MY-001", "--area", "back"]):
        assert world.todo(*command, **OWNER).code == 2
    world.todo("move", "MY-002", "blocked", "--reason", "r")
    reason = world.hook(last_assistant_message=PROMISE)["reason"]
    assert "MY-002 (blocked): OURS" in reason and "theirs" not in reason
    world.todo("move", "MY-002", "done")
    assert "finished" in world.hook(last_assistant_message=PROMISE)["systemMessage"]


def test_a_law_that_names_its_session_confines_it_too(world):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front")
    law(world, "areas: back,ai\nsession: owner")
    assert world.todo("next", **OWNER).json["task"] is None


def test_a_laws_own_board_counts_and_an_unreadable_one_never_finishes(world):
    law(world, "board: loop.db")
    world.write("loop.py", f"open('{world.home}/ran', 'w')")
    assert "cannot be read" in start(world).err
    assert "cannot be read" in world.hook(last_assistant_message=PROMISE)["reason"]
    with closing(sqlite3.connect(world.path("loop.db"), isolation_level=None)) as board:
        board.executescript("CREATE TABLE item (id, title, status); INSERT INTO item VALUES (1, 'ITEM', 'doing')")
        assert "ITEM" in world.hook(last_assistant_message=PROMISE)["reason"]
        board.execute("UPDATE item SET status = 'closed'")
    assert (
        "finished" in world.hook(last_assistant_message=PROMISE)["systemMessage"] and not world.path("~/ran").exists()
    )


def test_capped_and_given_more(world):
    law(world, "max_iterations: 9 # for now")
    start(world, "--max-iterations", "2")
    assert ["decision" in world.hook() for _ in range(4)] == [True, True, False, False]
    assert status(world)["state"] == "capped" and world.copair("loop", "resume").code == 2
    world.copair("loop", "resume", "--max-iterations", "3")
    assert "round 3 of 3" in world.hook()["reason"]


def test_stalled_unless_something_changes_and_waiting_does_not_count(looping):
    for _ in range(5):
        looping.hook()
    assert "decision" not in looping.hook(background_tasks=[{"status": "running"}])
    assert (status(looping)["state"], status(looping)["iteration"]) == ("waiting", 5)
    looping.write("new.py", "x")
    assert all("decision" in looping.hook() for _ in range(5))
    assert "stalled" in looping.hook()["systemMessage"]


def test_pause_resume_and_stop_from_another_terminal(looping):
    looping.copair("loop", "pause", "--reason", "deploying")
    assert "paused" in looping.hook()["systemMessage"] and "deploying" in status(looping)["paused_by"]
    looping.copair("loop", "resume")
    assert "decision" in looping.hook()
    looping.copair("loop", "stop")
    assert looping.hook() == {} and status(looping)["state"] == "stopped"


def test_a_start_that_is_refused_lifts_no_pause_and_an_ended_loop_cannot_be_paused(looping):
    looping.copair("loop", "pause")
    assert "limit" in start(looping, "--promise", "x" * 501).err and status(looping)["state"] == "paused"
    looping.copair("loop", "stop")
    assert looping.copair("loop", "pause").code == 2


def test_a_stop_file_that_holds_other_loops_takes_all(looping):
    law(looping, name=".claude/other-loop.local.md")
    looping.write(".stop", "MY_NOTE")
    assert status(looping)["state"] == "paused" and looping.copair("loop", "resume").code == 2
    assert looping.copair("loop", "resume", "--all").code == 0 and "decision" in looping.hook()
    assert next(looping.repo.glob(".copair/loops/stop-*")).read_text() == "MY_NOTE"


def test_a_long_law_goes_as_its_opening_and_its_path(looping):
    path = law(looping, text="OPENING " + "x " * 5000 + "ENDING")
    restored = looping.hook("SessionStart", source="compact")["hookSpecificOutput"]["additionalContext"]
    for text in (looping.hook()["reason"], restored):
        assert "OPENING" in text and str(path) in text and "ENDING" not in text
    assert looping.hook("SessionStart", source="resume") == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_law_as_windows_saves_it(world, encoding):
    world.write(
        LAW,
        '---\r\ncompletion_promise: "FINI é"\r\nareas: [a, "b"]\r\nactive: true\r\n---\r\ndéjà\r\n'.encode(encoding),
    )
    world.write(".claude/._work-loop.local.md", b"\0\5\26\7")  # as macOS leaves on a shared disk
    start(world)
    assert "déjà" in world.hook()["reason"] and status(world)["areas"] == ["a", "b"]
    assert "finished" in world.hook(last_assistant_message="<promise>FINI é</promise>")["systemMessage"]


def test_on_any_fault_the_session_may_stop_and_is_told_why(looping):
    for text in ("", "[", "[]", '{"session_id": "owner", "hook_event_name": 5}'):
        run = looping.run(COPAIR.with_name("copair-hook"), "--host", "codex", stdin=text)
        assert run.code == 0 and list(run.json) == ["systemMessage"]
    looping.path(LAW).unlink()
    answer = looping.hook()
    assert list(answer) == ["systemMessage"] and "is gone" in answer["systemMessage"]


def test_the_hook_runs_nothing_that_the_project_names(looping):
    looping.copair("guard", "on")
    looping.write(".gitattributes", "* filter=planted\n")
    for key in ("filter.planted.clean", "core.fsmonitor"):
        looping.git("config", key, f"touch '{looping.home}/ran'; cat")
    answer = looping.hook()
    assert "decision" in answer and "not reviewed" in answer["systemMessage"] and not looping.path("~/ran").exists()


def test_another_hook_on_the_same_law_gets_a_warning(world):
    law(world)
    world.write(".claude/hooks/again.sh", "cat .claude/work-loop.local.md")
    hook = {"type": "command", "command": 'bash "$CLAUDE_PROJECT_DIR"/.claude/hooks/again.sh'}
    world.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    assert "Another Stop hook" in start(world).err


def test_a_writer_gets_the_law(looping):
    looping.script(Say("Done."))
    for session in ("owner", "other"):
        looping.ask("Do it.", "--write", CLAUDE_CODE_SESSION_ID=session)
    assert ["THE_LAW" in request.prompt for request in looping.requests] == [True, False]


def test_the_hook_backs_up_what_was_written_inside_a_sandbox(world):
    world.todo("init")
    world.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "todo", "add", "from inside")
    assert world.hook() == {}
    world.git("clean", "-qfdx")
    assert world.todo("restore").json["restored"] == 1


def finishes(world, **event):
    return "is finished" in world.hook(last_assistant_message=PROMISE, **event).get("systemMessage", "")


def test_a_loop_outlasts_git_clean_and_says_so_if_its_law_does_not(looping):
    looping.commit()
    looping.hook()
    looping.git("clean", "-qfdx")
    assert status(looping)["state"] == "running" and "round 2 " in looping.hook()["reason"]
    looping.git("rm", "-q", "--cached", LAW)
    looping.git("clean", "-qfdx")
    assert "is gone" in looping.hook()["systemMessage"]


def test_a_loop_stopped_inside_a_sandbox_stays_stopped_after_git_clean(looping):
    looping.commit()
    assert looping.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "loop", "stop").code == 0
    assert looping.hook() == {}
    looping.git("clean", "-qfdx")
    assert looping.hook() == {} and status(looping)["state"] == "stopped"


@pytest.mark.parametrize("way_out", ["todo restore", "todo import"])
def test_a_board_that_is_lost_or_not_imported_never_finishes(world, way_out):
    if way_out == "todo restore":
        world.todo("init")
        world.todo("add", "open")
        world.git("clean", "-qfdx")
    else:
        world.write(".claude/todo.db", "")
    law(world)
    assert way_out in start(world).err and not finishes(world)
    world.todo("init")
    assert way_out in world.hook(last_assistant_message=PROMISE)["systemMessage"]


@pytest.mark.parametrize(("areas", "may_finish"), [("Back", False), ("back ai", False), ("back,Ai", True)])
def test_an_area_that_has_no_task_is_pointed_out(world, areas, may_finish):
    world.todo("init")
    for area in ("back", "ai"):
        world.todo("add", "task", "--area", area)
    world.todo("move", "MY-001", "done")
    law(world, f"areas: {areas}")
    assert "areas are: ai, back" in start(world).err and finishes(world) == may_finish


def test_a_wait_for_a_server_is_visible_and_can_be_ended(looping):
    server = {"background_tasks": [{"status": "running", "command": "npm run dev"}]}
    looping.write("server.log", "listening")
    assert "npm run dev" in looping.hook(**server)["systemMessage"]
    found = status(looping)
    assert (found["state"], found["iteration"]) == ("waiting", 0) and "npm run dev" in found["detail"]
    looping.copair("loop", "resume")
    assert "decision" in looping.hook(**server) and status(looping)["state"] == "running"


def test_what_background_work_writes_is_no_round(looping):
    transcript = looping.write("~/transcript", '{"type": "tool_use"}\n')
    event = {"transcript_path": str(transcript), "background_tasks": [{"command": "make"}]}
    looping.write("output.txt", "begun")
    assert "background: make" in looping.hook(**event)["reason"]
    looping.write("output.txt", "begun, and going on")
    assert "decision" not in looping.hook(**event) and status(looping)["iteration"] == 1
    transcript.write_text(transcript.read_text() * 2)
    assert status(looping)["state"] == "running"


def test_a_loop_resumes_once_a_typo_in_its_law_is_fixed(looping):
    looping.hook()
    law(looping, "max_iterations: 1O")
    assert "loop resume" in looping.hook()["systemMessage"] and "whole number" in looping.copair("loop", "resume").err
    law(looping, "max_iterations: 10")
    assert looping.copair("loop", "resume").code == 0 and "round 2 of 10" in looping.hook()["reason"]
    looping.copair("loop", "stop")
    assert looping.copair("loop", "resume").code == 2


def test_a_deleted_law_leaves_the_board_usable_and_the_session_confined(world):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front")
    path = law(world, "areas: back")
    start(world)
    path.unlink()
    assert world.todo("list", **OWNER).code == 0 and world.todo("next", **OWNER).json["task"] is None


@pytest.mark.parametrize("content", ["", "[]", '{"session": "owner", "state": "running"}'])
def test_a_damaged_record_breaks_nothing_else(looping, content):
    looping.todo("init")
    next(looping.repo.glob(".copair/loops/*.json")).write_text(content)
    looping.write(".copair/loops/lost.json", content)
    assert looping.todo("list", **OWNER).code == 0 and "lost.json is damaged" in looping.copair("loop", "status").err
    first, second = looping.hook(), looping.hook()
    assert "damaged" in first["systemMessage"] and "round 2 " in second["reason"] and "systemMessage" not in second


def test_a_takeover_names_the_tasks_that_the_old_owner_holds(looping):
    looping.todo("init")
    looping.todo("add", "task")
    looping.todo("next", "--claim", **OWNER)
    assert "owner still holds MY-001" in start(looping, "--session", "second").err


@pytest.mark.parametrize("as_submodule", [False, True])
def test_work_in_a_repository_inside_the_project_counts(looping, as_submodule):
    inner = looping.write("inner/src/code.py", "0").parent.parent
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Begin"]):
        looping.git(*command, cwd=inner)
    if as_submodule:
        looping.git("submodule", "add", "./inner", "inner")
    event = {"env": {"COPAIR_LOOP_STALL_ROUNDS": "1", "COPAIR_CODEX": "off"}, "cwd": str(inner)}
    assert "THE_LAW" in looping.hook(**event)["reason"]
    looping.write("inner/src/code.py", "changed")
    assert looping.copair("guard", "on", cwd=inner).code == 0
    assert "THE_LAW" in looping.hook(**event)["reason"] and "stalled" in looping.hook(**event)["systemMessage"]


def test_a_law_whose_board_is_not_copairs_gets_a_warning(world):
    world.todo("init")
    world.write("other.db", "")
    law(world, "board: other.db")
    assert "`copair todo` works on another" in start(world).err
