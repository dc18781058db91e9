def test_the_demo_shows_a_review_and_a_build_with_scripted_replies(empty_world, agent):
    run = empty_world.copair("demo", "--by", agent)
    assert run.code == 0
    assert "scripted" in run.err
    assert "cart.py:10  quote found" in run.out
    assert all(word in run.out for word in ("CONVERGED", "FIXED", "rebutted", "passed in", "copair approve"))
    assert not empty_world.requests


def test_the_demo_says_how_to_get_a_cli(empty_world):
    empty_world.uninstall("claude", "codex")
    run = empty_world.copair("demo")
    assert run.code == 1
    assert "npm install" in run.err
