"""Which rule sets apply, and the rules in them."""

import pytest

from copair.hosts.rules.rulesets import rules_in
from tests.hosts.rules.helpers import OWN, ids


def test_sets_are_printed_general_first_and_the_projects_last(world):
    general = [f"G{number}" for number in range(1, 7)]
    assert ids(world) == general
    assert ids(world, "design") == general
    assert ids(world, "dev") == general + [f"D{number}" for number in range(1, 6)]
    world.write(OWN, "## G4 — Ours\r\nOUR_G4 déjà\r\n```\r\n## X1 in code\r\n```\r\n".encode("utf-16"))
    world.write(".claude/rulesets/log.md", "## L1 not a rule\n")
    text = world.copair("rules", "dev").out
    assert text.index("G1") < text.index("D1") < text.index("OUR_G4 déjà")
    assert "Spending money" not in text
    assert not {"X1", "L1"} & set(ids(world))
    assert world.copair("rules", "nothing").code == 2


def test_the_user_can_override_a_shipped_set(world):
    world.write("~/.config/copair/rulesets/design.md", "# S1 Spacing\n")
    assert ids(world, "design")[-1] == "S1"
    assert world.copair("rules", "drop", "G6", "--user", "--words", "enough").code == 0
    assert "G6" not in ids(world)


@pytest.mark.parametrize("heading", ["Rule P3", "2. P3: Money", "(P3) Money", "Money (P3)", "**Rule P3.** Money"])
def test_an_id_is_found_in_each_style_of_heading(heading):
    (rule,) = rules_in(f"## {heading}\n\nText.\n\n### Storage (S3)\n\nMore.\n\n## Encodings (UTF-8)\n")
    assert rule.id == "P3"
    assert rule.text.endswith("More.")


def test_a_numbered_part_is_a_rule_of_its_own(world):
    world.copair("rules", "set", "D1.1", "OUR_PART", "--words", "x")
    assert {"D1", "D1.1"} <= set(ids(world, "dev"))
    assert world.copair("rules", "show", "D1", "--json").json["history"] == []


def test_a_linked_worktree_without_rules_uses_the_main_ones(world):
    file = world.write(OWN, "## P1\n\nOLD_TEXT\n")
    world.git("worktree", "add", "-q", linked := world.path("~/linked"))
    assert "OLD_TEXT" in world.copair("rules", cwd=linked).out
    world.copair("rules", "set", "P1", "NEW_TEXT", "--words", "x", cwd=linked)
    assert "NEW_TEXT" in file.read_text()
