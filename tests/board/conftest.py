import os

import pytest
from click.testing import CliRunner

from copair.base.errors import Exit, Refused
from copair.cli.todo import todo as todo_group
from tests.world import Run


@pytest.fixture(params=["sqlite", "postgres"])
def todo(world, request, monkeypatch):
    """Run `copair todo ... --json` in this process, on a new board in each database.

    A test that needs real processes, or a failure's exact output, calls `world.todo` on the same board.
    """
    if request.param == "postgres":
        world.env["COPAIR_BOARD_URL"] = request.getfixturevalue("new_database")()

    def run(*words, cwd=None, **env):
        with monkeypatch.context() as patch:
            patch.chdir(cwd or world.repo)
            patch.setattr(os, "environ", world.env | env)
            try:
                result = CliRunner().invoke(
                    todo_group, [*map(str, words), "--json"], standalone_mode=False, catch_exceptions=False
                )
            except Refused as refusal:
                return Run(Exit.REFUSED, "", str(refusal))
        return Run(result.return_value or Exit.DONE, result.stdout, result.stderr)

    assert run("init").code == 0
    return run


@pytest.fixture
def filled_board(world):
    """Put tasks, a note, a removal and a claim on a board."""
    world.todo("init")
    world.todo("add", "a \u2028 é", "--phase", "alpha", "--note", "n", "--points", "3")
    world.todo("add", "b", "--parent", "MY-001")
    world.todo("add", "gone")
    world.todo("rm", "MY-003")
    world.todo("next", "--claim", "--as", "me")
