"""`copair demo`."""

import click

from copair.agents import roster
from copair.cli.output import json_option, tell
from copair.cli.starting import refuse_to_start
from copair.config.model import AGENTS, AgentName
from copair.demo.shop import available_agents, open_shop
from copair.errors import Exit


@click.command()
@click.option("--by", type=click.Choice(AGENTS), help="The reviewer. [Codex, if it is installed]")
@json_option
def demo(by: AgentName | None, as_json: bool) -> int:
    """Review a small buggy repository, with scripted replies. Needs no account and costs nothing.

    \b
    Example:
      copair demo --by claude
    """
    refuse_to_start()
    reviewer = by or available_agents()[-1]
    title = roster.agent(reviewer).TITLE
    tell(f"The model's replies in this demo are scripted. copair, git and {title} are real; no account is used.")
    tell(f"\n$ copair review --by {reviewer}")
    with open_shop() as stage:
        code = stage.show("review", "--by", reviewer, *(["--json"] if as_json else []))
    if code != Exit.CHANGES_NEEDED:
        return Exit.FAILED
    tell(
        "\nThe scripted reviewer put the real bug on line 7 and made a second one up. copair found the first quote on"
        "\nline 10, sent the other back and marked it unverified, withheld .env, and computed the verdict itself."
        "\nFor a real review, run `copair review` in a repository of your own."
    )
    return Exit.DONE
