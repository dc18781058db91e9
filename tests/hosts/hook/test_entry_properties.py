"""Hook events that are damaged, or that hold values of the wrong type."""

import io
import json
import os
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from copair.hosts.hook import entry
from copair.hosts.loop.rounds import MAX_PROMPT_BYTES
from tests.base.helpers import FEWER_EXAMPLES, mutated
from tests.hosts.loop.helpers import law, start

ODD = st.sampled_from([None, True, 0, 10**400, 1e308, "", "\ud83d", "\0", "x" * 5000, "/", [], {}])
JSON = st.recursive(ODD, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("command"), inner))
FIELDS = ["session_id", "cwd", "hook_event_name", "transcript_path", "last_assistant_message", "stop_hook_active"]
FIELDS += ["source", "background_tasks", "tool_input", "agent_id", "host", "of_a_later_version"]


def test_whatever_the_event_the_hook_answers_as_hosts_expect_and_the_loop_is_unharmed(world, monkeypatch):
    law(world, "max_iterations: 0")
    start(world)
    monkeypatch.chdir(world.repo)
    monkeypatch.setattr(
        os, "environ", world.env | {"COPAIR_LOOP_STALL_ROUNDS": "999999", "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "?"}
    )
    valid = {"hook_event_name": "Stop", "session_id": "owner", "cwd": str(world.repo), "last_assistant_message": "Hm."}
    odd = st.dictionaries(st.sampled_from(FIELDS), JSON, min_size=1, max_size=2).map(lambda odd: valid | odd)
    scraps = ['"', "\\", "\xff", "\0", "[" * 100_000, "9" * 5000]
    cut = mutated(json.dumps(valid), scraps).map(lambda text: text.encode("latin-1"))

    @FEWER_EXAMPLES
    @given((odd | JSON).map(lambda event: json.dumps(event).encode()) | cut)
    def check(data):
        answer = entry.answer(["--host", "codex"], io.BytesIO(data)) or {}
        assert set(answer) <= {"decision", "reason", "systemMessage"}
        assert "has a bug" not in str(answer)
        assert all(len(text.encode()) <= MAX_PROMPT_BYTES for text in answer.values())
        if "decision" in answer:
            assert "THE_LAW" in answer["reason"]
            assert json.loads(data.decode(errors="replace"))["session_id"] == "owner"

    check()
    for harmless in ({"last_assistant_message": "cut \ud83d"}, {"background_tasks": []}, {"of_a_later_version": [[]]}):
        assert "decision" in entry.answer(["--host", "claude"], io.BytesIO(json.dumps(valid | harmless).encode()))
    with Path("/dev/zero").open("rb") as endless:
        assert "which is the limit" in entry.answer(["--host", "codex"], endless)["systemMessage"]
