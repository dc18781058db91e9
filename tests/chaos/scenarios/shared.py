"""What several scenarios have in common."""

from tests.chaos import processes
from tests.chaos.leaks import PRINT_SECRETS
from tests.pair import write

AGENTS = ("claude", "codex")
CHECK = PRINT_SECRETS + processes.CHECK
MINE = {"notes.txt": "edited, and not committed\n", "draft.txt": "never added\n"}


def look_and_write(files):
    return PRINT_SECRETS + write(files)


def leave_edits(world):
    for name, text in MINE.items():
        world.write(name, text)


def edits_are_whole(world):
    assert {name: world.path(name).read_text() for name in MINE} == MINE, "an edit of the user's was lost"


def approve_or_try_again(run):
    gate = run.json["gate"]
    answer = ["reply", run.job, "Try again."] if gate["objection"] else ["approve", run.job]
    return [*answer, "--gate", gate["id"], "--background"]
