import re
from pathlib import Path

from hypothesis import assume, given
from hypothesis import strategies as st

from copair.base.errors import Refused
from copair.hosts.rules.amendments import with_rule
from copair.hosts.rules.rulesets import RuleSet, rules_in
from tests.base.helpers import FENCES

RULE_LINES = ["## P1", "## P2: Two", "# P3", "### Part (P4)", "## Notes", "### More", "Text.", "", "- ```", *FENCES[:3]]


@given(st.lists(st.sampled_from(RULE_LINES), max_size=12), st.sampled_from(["", "## P1\n\nNew.", "# P1\n\n## Why"]))
def test_changing_one_rule_changes_no_other_and_loses_no_line(lines, new):
    text = "\n".join(lines)
    old = [rule.text for rule in rules_in(text) if rule.id == "P1"]
    assume(len(old) < 2)
    try:
        changed = with_rule(RuleSet(Path("own.md"), "project", text), "P1", new)
    except Refused:
        assert re.search(r"(?m)```|~~~|^# P|^###", f"{text}\n{new}")  # only fences and uneven headings are refused
        return
    others = [(rule.id, rule.text) for rule in rules_in(text) if rule.id != "P1"]
    assert [(rule.id, rule.text) for rule in rules_in(changed) if rule.id != "P1"] == others
    assert [rule.text for rule in rules_in(changed) if rule.id == "P1"] == ([new] if new else [])
    assert sorted(" ".join([changed, *old]).split()) == sorted(f"{text} {new}".split())
