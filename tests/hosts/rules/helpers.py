"""Helpers for the tests of rules."""

OWN = ".claude/rulesets/own.md"


def ids(world, *args):
    return [rule["id"] for rule in world.copair("rules", *args, "--json").json["rules"]]
