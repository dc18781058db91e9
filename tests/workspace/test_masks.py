"""The text that stands for a secret in output is never written to a file."""

import pytest

from copair.base.secrets import MASK
from copair.testing import Say, Shell
from tests.night import add_tasks, night, run_work, states
from tests.pair import approve, build, delegate, pair, work, write

TOKEN = "ghp_" + "a1B2" * 9
KEY = (
    "-----BEGIN RSA PRIVATE KEY-----\n"
    + "MIIEowIBAAKCAQEA1b2c3d4e5f6g7h8i9j0k\n" * 2
    + "-----END RSA PRIVATE KEY-----\n"
)
ORIGINAL = f"token = '{TOKEN}'\nlimit = 1\n{KEY}"
WRITTEN_BACK = {"app.py": f"token = '{MASK}'\nlimit = 2\n"}
RENAMED = {"app.py": f"renamed = '{MASK}'\n"}


@pytest.fixture(autouse=True)
def with_a_secret(world):
    world.commit({"app.py": ORIGINAL})


@pytest.mark.parametrize("place", [[], ["--worktree"]])
def test_a_line_that_is_written_back_masked_keeps_its_secret(world, place):
    world.script(Shell(write(WRITTEN_BACK)), Say("Done."))
    run = delegate(world, *place)
    if place:
        approve(world, run.job)
    assert world.path("app.py").read_text() == f"token = '{TOKEN}'\nlimit = 2\n"


def test_a_file_of_the_checkout_is_put_back_if_its_secret_cannot_be_restored(world):
    world.script(Shell(write(RENAMED)), Say("Done."))
    delegate(world)
    assert world.path("app.py").read_text() == ORIGINAL


def test_ignored_files_of_the_checkout_keep_their_secrets_too(world):
    world.commit({".gitignore": "*.local\n"})
    for name in ("edited.local", "renamed.local"):
        world.write(name, ORIGINAL)
    world.path("loop.local").symlink_to("loop.local")
    edits = {"edited.local": WRITTEN_BACK["app.py"], "renamed.local": RENAMED["app.py"]}
    world.script(Shell(write(edits)), Say("Done."))
    assert "renamed.local was put back" in " ".join(delegate(world).result["notices"])
    assert world.path("edited.local").read_text() == f"token = '{TOKEN}'\nlimit = 2\n"
    assert world.path("renamed.local").read_text() == ORIGINAL


def test_a_build_with_a_mask_does_not_land_even_as_it_is(world):
    world.script(pair([work(RENAMED)]))
    run = build(world, "--rounds", "1")
    assert run.result["outcome"] == "checks_failing"
    approve(world, run.job, "--as-is")
    assert world.path("app.py").read_text() == ORIGINAL


def test_a_task_with_a_mask_does_not_join_the_branch(world):
    add_tasks(world, "a")
    world.script(night(a=pair([work(RENAMED)])))
    assert states(run_work(world, "--rounds", "1")) == {"A": "blocked"}


def test_a_private_key_that_a_check_prints_is_masked(world):
    world.script(pair([work({"lib.py": "x\n"})]))
    run = build(world, "--scope", "lib.py", "--check", "cat app.py")
    assert "MIIEow" not in world.sent + run.out + world.copair("jobs", "log", run.job).out
