"""A loop that waits for background work."""

from tests.hosts.loop.helpers import status


def test_a_wait_for_a_server_is_visible_and_can_be_ended(looping):
    server = {"background_tasks": [{"status": "running", "command": "npm run dev"}]}
    looping.write("server.log", "listening")
    assert "npm run dev" in looping.hook(**server)["systemMessage"]
    found = status(looping)
    assert (found["state"], found["iteration"]) == ("waiting", 0)
    assert "npm run dev" in found["detail"]
    looping.copair("loop", "resume")
    assert "decision" in looping.hook(**server)
    assert status(looping)["state"] == "running"


def test_what_background_work_writes_is_no_round(looping):
    transcript = looping.write("~/transcript", '{"type": "tool_use"}\n')
    event = {"transcript_path": str(transcript), "background_tasks": [{"command": "make"}]}
    looping.write("output.txt", "begun")
    assert "background: make" in looping.hook(**event)["reason"]
    looping.write("output.txt", "begun, and going on")
    assert "decision" not in looping.hook(**event)
    assert status(looping)["iteration"] == 1
    transcript.write_text(transcript.read_text() * 2)
    assert status(looping)["state"] == "running"
