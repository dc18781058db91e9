import os

import pytest

from copair.rules.rulesets import rules_in

OWN = ".claude/rulesets/own.md"


def ids(world, *args):
    return [rule["id"] for rule in world.copair("rules", *args, "--json").json["rules"]]


def test_the_general_set_the_named_one_then_the_projects_own(world):
    general = [f"G{number}" for number in range(1, 7)]
    assert ids(world) == ids(world, "design") == general
    assert ids(world, "dev") == general + [f"D{number}" for number in range(1, 6)]
    world.write(OWN, "## G4 — Ours\r\nOUR_G4 déjà\r\n```\r\n## X1 in code\r\n```\r\n".encode("utf-16"))
    world.write(".claude/rulesets/log.md", "## L1 not a rule\n")
    text = world.copair("rules", "dev").out
    assert text.index("G1") < text.index("D1") < text.index("OUR_G4 déjà") and "Spending money" not in text
    assert not {"X1", "L1"} & set(ids(world)) and world.copair("rules", "nothing").code == 2


def test_the_user_can_override_a_shipped_set(world):
    world.write("~/.config/copair/rulesets/design.md", "# S1 Spacing\n")
    assert ids(world, "design")[-1] == "S1"
    assert world.copair("rules", "drop", "G6", "--user", "--words", "enough").code == 0 and "G6" not in ids(world)


def test_set_and_drop_back_up_replace_and_log(world):
    original = "# Ours\n\n## P1: Money\n\nOLD_TEXT\n\n### Example\n\nmore\n\n## P2: Time\n\nUTC.\n"
    file = world.write(OWN, original)
    assert (
        world.copair("rules", "set", "P1", "NEW_TEXT", "--words", "THEIR_WORDS\n## P2", "--evidence", "THE_PROOF").code
        == 0
    )
    assert file.read_text() == "# Ours\n\n## P1\n\nNEW_TEXT\n\n## P2: Time\n\nUTC.\n"
    assert next(world.home.glob("state/**/rule-backups/*")).read_text() == original
    world.copair("rules", "drop", "P1", "--words", "GONE_NOW")
    shown = world.copair("rules", "show", "P1").out
    assert all(part in shown for part in ("dropped", "OLD_TEXT", "NEW_TEXT", "THEIR_WORDS", "THE_PROOF", "GONE_NOW"))
    assert (
        world.copair("rules", "show", "P2", "--json").json["history"] == []
        and "NEW_TEXT" not in world.copair("rules").out
    )
    assert world.copair("rules", "set", "P2", "## P3: Other", "--words", "x").code == 2


def test_a_shipped_rule_is_changed_for_one_project_by_overriding_it(world):
    world.copair("rules", "set", "G5", "OUR_WAY", "--words", "x")
    assert "OUR_WAY" in world.copair("rules").out and world.copair("rules", "check").code == 0
    world.write(OWN, "## G5 again\n")
    assert world.copair("rules", "check").code == 3


@pytest.mark.parametrize("heading", ["Rule P3", "2. P3: Money", "(P3) Money", "Money (P3)", "**Rule P3.** Money"])
def test_an_id_as_people_write_it(heading):
    (rule,) = rules_in(f"## {heading}\n\nText.\n\n### Storage (S3)\n\nMore.\n\n## Encodings (UTF-8)\n")
    assert rule.id == "P3" and rule.text.endswith("More.")


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")])
def test_a_set_as_people_save_it_is_read_and_changed(world, encoding, line_end):
    world.write(".claude/rulesets/nos règles.md", f"## P1{line_end}déjà{line_end}## P2{line_end}vu".encode(encoding))
    world.write(".claude/rulesets/._nos règles.md", b"\0\5\26\7")  # as macOS leaves on a shared disk
    world.copair("rules", "set", "P2", "été", "--words", "x")
    assert world.copair("rules").out.endswith("## P1\ndéjà\n\n## P2\n\nété\n")


def test_a_change_that_cannot_be_made_safely_writes_nothing(world):
    file = world.write(OWN, original := "## P1\n\nOld.\n\n## P2\n\n" + "x" * 990_000)
    for text, cause in (("```\ncode", "not closed"), ("y" * 20_000, "1,000,000 bytes")):
        assert cause in world.copair("rules", "set", "P1", text, "--words", "x").err
    assert file.read_text() == original and not file.with_name("log.md").exists()
    os.mkfifo(file.with_name("log.md"))
    assert "not a regular file" in world.copair("rules", "drop", "P1", "--words", "x").err


def test_a_numbered_part_is_a_rule_of_its_own(world):
    world.copair("rules", "set", "D1.1", "OUR_PART", "--words", "x")
    assert {"D1", "D1.1"} <= set(ids(world, "dev"))
    assert world.copair("rules", "show", "D1", "--json").json["history"] == []


def test_an_entry_written_by_hand_keeps_its_subheads(world):
    entry = "## Changed G1\n\n### Before\n\nOld.\n\n### Why\n\nBecause."
    world.write(".claude/rulesets/log.md", f"# Log\n\n{entry}\n\n## Changed G2\n\nOther.\n")
    assert world.copair("rules", "show", "G1", "--json").json["history"] == [entry]


def test_dropping_an_override_says_that_the_shared_rule_is_back(world):
    world.copair("rules", "set", "G5", "OUR_WAY", "--words", "x")
    assert "general.md now applies" in world.copair("rules", "drop", "G5", "--words", "x").out
    assert "was dropped" in world.copair("rules", "drop", "G5", "--words", "x").out


def test_a_linked_worktree_without_rules_uses_the_main_ones(world):
    file = world.write(OWN, "## P1\n\nOLD_TEXT\n")
    world.git("worktree", "add", "-q", linked := world.path("~/linked"))
    assert "OLD_TEXT" in world.copair("rules", cwd=linked).out
    world.copair("rules", "set", "P1", "NEW_TEXT", "--words", "x", cwd=linked)
    assert "NEW_TEXT" in file.read_text()
