"""`copair rules`."""

from pathlib import Path

import click

from copair.base.environment import refuse_inside_job
from copair.base.errors import Exit, Refused
from copair.base.project import find_project
from copair.base.text import printable
from copair.cli.output import json_option, print_json
from copair.cli.text_input import required_text
from copair.cli.values import TEXT
from copair.hosts.rules import amendments, rulesets
from copair.hosts.rules.amendments import Rationale


class _PrintsByDefault(click.Group):
    """`copair rules dev` stands for `copair rules print dev`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_command = args and args[0] in (*self.commands, *ctx.help_option_names)
        if not is_command:
            args = ["print", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_PrintsByDefault)
def rules() -> None:
    """Print the rules, or change one. They reach a session only when it asks.

    \b
    Examples:
      copair rules dev
      copair rules show G4
    """


@rules.command("print")
@click.argument("name", required=False)
@json_option
def print_rules(name: str | None, as_json: bool) -> None:
    """Print the general set, the named one, then the project's own. The word `print` may be left out.

    \b
    Example:
      copair rules design
    """
    sets = rulesets.sets_for(_root(), name)
    if as_json:
        in_force = {}
        for ruleset in sets:
            for rule in ruleset.rules:
                in_force[rule.id] = {"id": rule.id, "file": ruleset.path, "text": rule.text}
        print_json({"text": rulesets.combined(sets), "rules": list(in_force.values())})
    else:
        print(printable(rulesets.combined(sets)))


@rules.command()
@click.argument("rule_id", metavar="ID")
@json_option
def show(rule_id: str, as_json: bool) -> None:
    """Show one rule, with its history.

    \b
    Example:
      copair rules show D3
    """
    ruleset, rule = rulesets.find(rulesets.all_sets(_root()), rule_id) or (None, None)
    history = amendments.history(_root(), rule_id)
    if not (rule or history):
        raise Refused(f"There is no rule {rule_id}. An id is in capitals, such as G4; `copair rules dev` prints most.")
    if as_json:
        print_json({"id": rule_id, "text": rule and rule.text, "file": ruleset and ruleset.path, "history": history})
    else:
        current = f"{rule_id} has been dropped."
        if rule and ruleset:
            current = f"{rule.text}\n\n(from {ruleset.path})"
        print(printable("\n\n".join([current, "# History", *(history or ["It has never been changed."])])))


words_option = click.option("--words", type=TEXT, required=True, help="What the user said, word for word.")
evidence_option = click.option("--evidence", type=TEXT, default="", help="What happened that calls for the change.")
user_option = click.option("--user", "for_user", is_flag=True, help="For all your projects, and not this one alone.")


@rules.command("set")
@click.argument("rule_id", metavar="ID")
@click.argument("text", required=False)
@click.option("--file", metavar="PATH", help="Read the rule from a file.")
@words_option
@evidence_option
@user_option
@json_option
def set_rule(
    rule_id: str, text: str | None, file: str | None, words: str, evidence: str, for_user: bool, as_json: bool
) -> None:
    """Add a rule, or replace it. For a title, begin the text with a heading: `## P1: Money`.

    \b
    Example:
      copair rules set P1 "Money is in integer cents." --words "never use floats for money"
    """
    _change(
        rule_id, required_text(text, file, "the rule"), Rationale(words, evidence), for_user=for_user, as_json=as_json
    )


@rules.command()
@click.argument("rule_id", metavar="ID")
@words_option
@evidence_option
@user_option
@json_option
def drop(rule_id: str, words: str, evidence: str, for_user: bool, as_json: bool) -> None:
    """Remove a rule.

    \b
    Example:
      copair rules drop P1 --words "we have moved to Decimal"
    """
    _change(rule_id, None, Rationale(words, evidence), for_user=for_user, as_json=as_json)


@rules.command()
@json_option
def check(as_json: bool) -> int:
    """Find ids that occur twice. Exits 3 if there are any.

    \b
    Example:
      copair rules check
    """
    found = rulesets.duplicates(rulesets.all_sets(_root()))
    if as_json:
        print_json({"duplicates": found})
    else:
        lines = [f"{name} is in {' and '.join(map(str, paths))}." for name, paths in found.items()]
        print(printable("\n".join(lines)) or "No id occurs twice.")
    return Exit.CHANGES_NEEDED if found else Exit.DONE


def _change(rule_id: str, text: str | None, rationale: Rationale, *, for_user: bool, as_json: bool) -> None:
    refuse_inside_job()
    file, applies_from = amendments.change(find_project(), rule_id, text, rationale, for_user)
    if as_json:
        print_json({"id": rule_id, "file": file, "applies_from": applies_from})
    elif applies_from and text is None:
        message = f"{rule_id} was removed from {file}, but the {rule_id} in {applies_from} now applies."
        if not for_user:
            message += " Drop it once more to suspend that one in this project."
        print(message)
    else:
        verb = "dropped" if text is None else "set"
        print(f"{rule_id} was {verb} in {file}, and the log beside it says why.")
        if applies_from:
            print(f"In this project, the {rule_id} in {applies_from} still wins.")


def _root() -> Path:
    return rulesets.rules_root(find_project())
