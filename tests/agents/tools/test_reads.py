import json

import pytest

from copair.agents.tools.reads import note_command
from copair.agents.turn import Fence, Transcript
from copair.config.model import ExtraPermissions
from copair.testing import Call, Shell
from tests.world import review

MISSING = "cat: gone.py: No such file or directory"
DENIED = "cat: b.py: Permission denied"


@pytest.mark.parametrize(
    ("command", "output", "code", "good", "failed", "opened"),
    [
        ("cat a.py", "x = 1", 0, 1, 0, ["a.py"]),
        ("grep y a.py", "", 1, 1, 0, ["a.py"]),
        ("cat a.py", f"{MISSING}\nas a log says", 0, 1, 0, ["a.py"]),
        ("cat a.py b.py", f"x = 1\n{DENIED}", 1, 1, 0, ["a.py"]),
        ("cat b.py gone.py | head", f"{DENIED}\n{MISSING}", 0, 0, 1, []),
        ("cat b.py; echo done", f"{DENIED}\ndone", 0, 0, 1, []),
        ("cat gone.py && cat a.py", MISSING, 1, 0, 1, []),
        ("git diff a.py", "fatal: not a git repository", 128, 0, 1, []),
        ("cat a.py", "bwrap: cannot mount", 1, 0, 1, []),
        ("echo a.py", "a.py", 0, 0, 0, []),
    ],
)
def test_a_command_counts_for_what_it_read(tmp_path, command, output, code, good, failed, opened):
    (tmp_path / "a.py").touch()
    (tmp_path / "b.py").touch()
    transcript = Transcript()
    note_command(transcript, Fence("read", tmp_path, [], ExtraPermissions()), command, output, code)
    assert (transcript.good_reads, transcript.failed_reads, transcript.opened) == (good, failed, opened)


def test_a_review_is_inconclusive_only_if_every_read_failed(world, agent):
    outside = Shell(f"cat '{world.path('app.py')}' | head")
    world.script(Shell("pwd"), outside, review())
    run = world.review("--by", agent)
    assert (run.code, run.result["opened"]) == (5, [])
    world.script(outside, Shell("cat gone.py app.py"), review())
    run = world.review("--by", agent)
    assert (run.code, run.result["opened"]) == (0, ["app.py"])


def test_a_read_that_claudes_own_rules_refuse_is_not_opened(world):
    world.write("~/.claude/settings.json", json.dumps({"permissions": {"deny": ["Read(~/.cache/**)"]}}))
    world.script(Call("Read", {"file_path": "app.py"}), review())
    run = world.review("--by", "claude")
    assert (run.code, run.result["opened"]) == (5, [])
