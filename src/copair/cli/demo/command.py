"""`copair demo`."""

import shlex

import click

from copair.agents import drivers
from copair.base.errors import Exit
from copair.cli.demo import build_story
from copair.cli.demo.shop import available_agents, shop_with_a_change, shop_with_a_task
from copair.cli.output import json_option, print_json, tell
from copair.cli.start import refuse_to_start
from copair.config.model import AGENTS, AgentName
from copair.sandbox import backend

AFTER_THE_REVIEW = """
The scripted reviewer put the real bug on line 7 and made a second one up. copair found the first quote on
line 10, sent the other back and marked it unverified, withheld .env, and computed the verdict itself."""
AFTER_THE_BUILD = """
The implementer fixed one finding and rebutted the other, and copair ran the check after each round. A real
build would now wait for you; this one is thrown away. Try `copair review` in a repository of your own."""


@click.command()
@click.option("--by", type=click.Choice(AGENTS), help="The reviewer. [Codex, if it is installed]")
@json_option
def demo(by: AgentName | None, as_json: bool) -> int:
    """Show a review and a build on a small repository, with scripted replies. Needs no account and costs nothing.

    \b
    Example:
      copair demo --by claude
    """
    refuse_to_start()
    agents = available_agents()
    reviewer = by or agents[-1]
    review = ["review", "--by", reviewer]
    build = [
        "build",
        build_story.TASK,
        "--no-plan",
        "--scope",
        "*.py",
        "--reviewer",
        reviewer,
        "--check",
        build_story.CHECK,
    ]
    if len(agents) == 1:
        build.append("--solo")
    if backend.problem():
        build.append("--checks-outside-sandbox")
    real = " and ".join(drivers.agent(name).title for name in agents)
    tell(f"The models' replies in this demo are scripted. copair, git, {real} are real; no account is used.")
    if as_json:
        with shop_with_a_change() as first, shop_with_a_task() as second:
            jobs = {"review": first.job(*review), "build": second.job(*build)}
        print_json({"scripted": True, **jobs})
        return Exit.FAILED if any(job["error"] for job in jobs.values()) else Exit.DONE
    for shop, command, expected, explanation in (
        (shop_with_a_change, review, Exit.CHANGES_NEEDED, AFTER_THE_REVIEW),
        (shop_with_a_task, build, Exit.WAITING, AFTER_THE_BUILD),
    ):
        tell(f"\n$ copair {shlex.join(command)}")
        with shop() as stage:
            if stage.show(*command) != expected:
                return Exit.FAILED
        tell(explanation)
    return Exit.DONE
