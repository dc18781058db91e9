from pathlib import Path

import pytest

from copair.sandbox.policy import PathRule, Policy, access_to


@pytest.mark.parametrize(
    ("lists", "access"),
    [
        (["writable"], "write"),
        (["writable", "readable"], "read"),
        (["writable", "hidden"], "none"),
        (["readable", "hidden"], "none"),
    ],
)
def test_of_two_rules_for_one_path_the_stricter_wins(tmp_path, lists, access):
    folder = tmp_path.resolve() / "folder"
    folder.mkdir()
    policy = Policy(temporary=tmp_path, **{name: [folder] for name in lists})
    assert access_to(folder, policy.rules()) == access


@pytest.mark.parametrize(
    ("path", "access"),
    [("/work", "write"), ("/work/a", "write"), ("/work/.git/config", "read"), ("/work-other", "none"), ("/", "none")],
)
def test_the_innermost_rule_that_covers_a_path_counts(path, access):
    rules = [PathRule(Path("/work"), "write"), PathRule(Path("/work/.git"), "read")]
    assert access_to(Path(path), rules) == access
