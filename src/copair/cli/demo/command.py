"""`copair demo`."""

import shlex

import click

from copair.agents import drivers
from copair.base.errors import Exit, Failure
from copair.cli.demo import build_story, review_story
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
    agents = _installed_agents()
    reviewer = by or agents[-1]
    review = ["review", "--by", reviewer]
    build = ["build", build_story.TASK, "--no-plan", "--scope", "*.py"]
    build += ["--reviewer", reviewer, "--check", build_story.CHECK]
    if len(agents) == 1:
        build.append("--solo")
    if backend.problem():
        build.append("--checks-outside-sandbox")
    titles = " and ".join(drivers.agent(name).title for name in agents)
    tell(f"The models' replies in this demo are scripted. copair, git, {titles} are real; no account is used.")
    if as_json:
        return _print_as_json(review, build)
    return _show(review, build)


def _installed_agents() -> list[AgentName]:
    agents = [name for name in AGENTS if drivers.is_available(name)]
    if agents:
        return agents
    commands = " or ".join(f"`{drivers.agent(name).install_command}`" for name in AGENTS)
    message = f"The demo needs Claude Code or Codex, though no account. Install one with {commands}."
    raise Failure("not_installed", message)


def _print_as_json(review: list[str], build: list[str]) -> Exit:
    with review_story.repository() as review_stage, build_story.repository() as build_stage:
        jobs = {"review": review_stage.job(*review), "build": build_stage.job(*build)}
    print_json({"scripted": True, **jobs})
    if any(job["error"] for job in jobs.values()):
        return Exit.FAILED
    return Exit.DONE


def _show(review: list[str], build: list[str]) -> Exit:
    for repository, command, expected_exit, explanation in (
        (review_story.repository, review, Exit.CHANGES_NEEDED, AFTER_THE_REVIEW),
        (build_story.repository, build, Exit.WAITING, AFTER_THE_BUILD),
    ):
        tell(f"\n$ copair {shlex.join(command)}")
        with repository() as stage:
            if stage.show(*command) != expected_exit:
                return Exit.FAILED
        tell(explanation)
    return Exit.DONE
