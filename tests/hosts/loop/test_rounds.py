"""What the hook answers when a loop's session is about to stop."""

import json

import pytest

from copair.hosts.loop.rounds import gives_promise
from tests.hosts.loop.helpers import LAW, PROMISE, law, start, status
from tests.world import COPAIR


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
    assert answer["decision"] == "block"
    assert "THE_LAW" in answer["reason"]
    assert PROMISE in answer["reason"]
    assert (status(looping)["iteration"], status(looping)["session"], looping.path(LAW).read_bytes()) == (
        1,
        "owner",
        before,
    )


@pytest.mark.parametrize(
    ("reply", "is_given"),
    [
        (f"Done.\n\n{PROMISE}\n", True),
        (f"```\ncode\n```\n{PROMISE}", True),
        ("Done.\n<promise>DONE: all\ngreen</promise>", True),
        ("```\n<promise>DONE: all\ngreen</promise>", False),
        (f"I will say {PROMISE}", False),
        (f"{PROMISE}\nbut not yet", False),
        (f"```\n{PROMISE}\n```", False),
        (f"````\n```\n{PROMISE}", False),
        (f"Like so:\n\n    {PROMISE}", False),
        (f"- ```\n  {PROMISE}", False),
        (f"```\n    ```\n{PROMISE}", False),
        ("<promise>DONE</promise>", False),
    ],
)
def test_the_promise_must_stand_alone(reply, is_given):
    assert gives_promise(reply, "DONE: all green") == is_given


@pytest.mark.parametrize("key", ["message", "payload"])
def test_the_promise_is_seen_in_a_transcript_with_a_broken_line(looping, key):
    said = json.dumps({key: {"role": "assistant", "content": [{"text": PROMISE}]}})
    looping.hook(transcript_path=str(looping.write("~/transcript", f'{{"cut\n{said}\n[]\n{{"half')))
    assert status(looping)["state"] == "finished"


def test_a_long_law_goes_as_its_opening_and_its_path(looping):
    path = law(looping, text="OPENING " + "x " * 5000 + "ENDING")
    restored = looping.hook("SessionStart", source="compact")["hookSpecificOutput"]["additionalContext"]
    for text in (looping.hook()["reason"], restored):
        assert "OPENING" in text
        assert str(path) in text
        assert "ENDING" not in text
    assert looping.hook("SessionStart", source="resume") == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_law_saved_on_windows_is_read(world, encoding):
    world.write(
        LAW,
        '---\r\ncompletion_promise: "FINI é"\r\nareas: [a, "b"]\r\nactive: true\r\n---\r\ndéjà\r\n'.encode(encoding),
    )
    world.write(".claude/._work-loop.local.md", b"\0\5\26\7")  # as macOS leaves on a shared disk
    start(world)
    assert "déjà" in world.hook()["reason"]
    assert status(world)["areas"] == ["a", "b"]
    assert "finished" in world.hook(last_assistant_message="<promise>FINI é</promise>")["systemMessage"]


def test_on_any_fault_the_session_may_stop_and_is_told_why(looping):
    for text in ("", "[", "[]", '{"session_id": "owner", "hook_event_name": 5}'):
        run = looping.run(COPAIR.with_name("copair-hook"), "--host", "codex", stdin=text)
        assert run.code == 0
        assert list(run.json) == ["systemMessage"]
    looping.path(LAW).unlink()
    answer = looping.hook()
    assert list(answer) == ["systemMessage"]
    assert "is gone" in answer["systemMessage"]


def test_the_hook_runs_nothing_that_the_project_names(looping):
    looping.copair("guard", "on")
    looping.write(".gitattributes", "* filter=planted\n")
    for key in ("filter.planted.clean", "core.fsmonitor"):
        looping.git("config", key, f"touch '{looping.home}/ran'; cat")
    answer = looping.hook()
    assert "decision" in answer
    assert "not reviewed" in answer["systemMessage"]
    assert not looping.path("~/ran").exists()


def test_the_hook_backs_up_what_was_written_inside_a_sandbox(world):
    world.todo("init")
    world.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "todo", "add", "from inside")
    assert world.hook() == {}
    world.git("clean", "-qfdx")
    assert world.todo("restore").json["restored"] == 1
