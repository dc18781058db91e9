from tests.platforms import linux_only


def test_the_demo_shows_a_review_and_a_build_with_scripted_replies(empty_world, agent):
    run = empty_world.copair("demo", "--by", agent)
    assert run.code == 0
    assert "scripted" in run.err
    assert "cart.py:14  proved" in run.out
    assert "fails (exit code 1)" in run.out
    assert "FIXED  F1" in run.out
    assert "F1  PROVED FIXED" in run.out
    assert "F2  WITHDRAWN" in run.out
    assert all(word in run.out for word in ("CONVERGED", "FIXED", "rebutted", "passed in", "copair approve"))
    assert not empty_world.requests


@linux_only("macOS always has its sandbox")
def test_without_a_sandbox_the_demo_says_what_it_cannot_show(empty_world):
    empty_world.uninstall("bwrap", "codex")
    run = empty_world.copair("demo")
    assert run.code == 0
    assert "Not proved: the script could not be run" in run.out
    assert "With a sandbox" in run.err


def test_the_demo_says_how_to_get_a_cli(empty_world):
    empty_world.uninstall("claude", "codex")
    run = empty_world.copair("demo")
    assert run.code == 1
    assert "npm install" in run.err
