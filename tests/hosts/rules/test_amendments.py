"""Setting and dropping rules, and their log."""

import os

import pytest

from tests.hosts.rules.helpers import OWN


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
    assert world.copair("rules", "show", "P2", "--json").json["history"] == []
    assert "NEW_TEXT" not in world.copair("rules").out
    assert world.copair("rules", "set", "P2", "## P3: Other", "--words", "x").code == 2


def test_a_shipped_rule_is_changed_for_one_project_by_overriding_it(world):
    world.copair("rules", "set", "G5", "OUR_WAY", "--words", "x")
    assert "OUR_WAY" in world.copair("rules").out
    assert world.copair("rules", "check").code == 0
    world.write(OWN, "## G5 again\n")
    assert world.copair("rules", "check").code == 3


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
    assert file.read_text() == original
    assert not file.with_name("log.md").exists()
    os.mkfifo(file.with_name("log.md"))
    assert "not a regular file" in world.copair("rules", "drop", "P1", "--words", "x").err


def test_an_entry_written_by_hand_keeps_its_subheads(world):
    entry = "## Changed G1\n\n### Before\n\nOld.\n\n### Why\n\nBecause."
    world.write(".claude/rulesets/log.md", f"# Log\n\n{entry}\n\n## Changed G2\n\nOther.\n")
    assert world.copair("rules", "show", "G1", "--json").json["history"] == [entry]


def test_dropping_an_override_says_that_the_shared_rule_is_back(world):
    world.copair("rules", "set", "G5", "OUR_WAY", "--words", "x")
    assert "general.md now applies" in world.copair("rules", "drop", "G5", "--words", "x").out
    assert "was dropped" in world.copair("rules", "drop", "G5", "--words", "x").out
