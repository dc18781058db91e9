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
    assert file.read_text() == "# Ours\n\n## P1: Money\n\nNEW_TEXT\n\n## P2: Time\n\nUTC.\n"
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
