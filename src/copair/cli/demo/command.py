"""`copair demo`."""

import shlex

import click

from copair.agents import drivers, installed
from copair.base.errors import Exit, Failure
from copair.cli.demo import build_story, review_story
from copair.cli.output import json_option, print_json, tell
from copair.cli.start import refuse_to_start
from copair.config.model import AGENTS, AgentName
from copair.sandbox import backend
from copair.testing import Stage

AFTER_THE_REVIEW = """
The scripted reviewer put the real bug on line 7 and made a second one up. copair found the first quote on
line 14, sent the other back and did not find it, withheld .env, and computed the verdict itself."""
AFTER_THE_FIX = """
copair ran the reviewer's script itself. It passed before the change, failed after it, and passes with the fix."""
WITHOUT_A_SANDBOX = """
With a sandbox, copair would run the reviewer's script to prove the bug, and again to prove the fix.
`copair doctor` says how to get one."""
AFTER_THE_BUILD = """
The implementer fixed one finding and rebutted the other, and copair ran the check after each round. A real
build would now wait for you; this one is thrown away. Try `copair review` in a repository of your own."""


@click.command()
@click.option("--by", type=click.Choice(AGENTS), help="The reviewer. [Codex, if it is installed]")
@json_option
def demo(by: AgentName | None, as_json: bool) -> int:
    """Show a bug being proved and fixed, and a build, with scripted replies. Needs no account and costs nothing.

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
    if recent := [name for name in agents if not installed.too_old(name, drivers.executable(name))]:
        return recent
    for name in agents:
        installed.recent_enough(name)  # it says how to upgrade
    commands = " or ".join(f"`{drivers.agent(name).install_command}`" for name in AGENTS)
    message = f"The demo needs Claude Code or Codex, though no account. Install one with {commands}."
    raise Failure("not_installed", message)


def _print_as_json(review: list[str], build: list[str]) -> Exit:
    with review_story.repository() as review_stage, build_story.repository() as build_stage:
        jobs = {"review": review_stage.job(*review), "build": build_stage.job(*build)}
        rerun = None
        if not backend.problem() and not jobs["review"]["error"]:
            review_stage.write({"cart.py": review_story.FIXED})
            rerun = review_stage.job("jobs", "repro", jobs["review"]["job"], "F1")
    print_json({"scripted": True, **jobs, "repro": rerun})
    if any(job["error"] for job in jobs.values()) or (rerun and not rerun.get("passed")):
        return Exit.FAILED
    return Exit.DONE


def _show(review: list[str], build: list[str]) -> Exit:
    with review_story.repository() as stage:
        if not (_show_command(stage, review, Exit.CHANGES_NEEDED, AFTER_THE_REVIEW) and _show_the_fix(stage)):
            return Exit.FAILED
    with build_story.repository() as stage:
        if not _show_command(stage, build, Exit.WAITING, AFTER_THE_BUILD):
            return Exit.FAILED
    return Exit.DONE


def _show_the_fix(stage: Stage) -> bool:
    if backend.problem():
        tell(WITHOUT_A_SANDBOX)
        return True
    stage.write({"cart.py": review_story.FIXED})
    tell(f"\n$ # Fix cart.py: {review_story.FIXED.splitlines()[-1].strip()}")
    job = stage.job("jobs", "show")["job"]
    return _show_command(stage, ["jobs", "repro", job, "F1"], Exit.DONE, AFTER_THE_FIX)


def _show_command(stage: Stage, command: list[str], expected_exit: Exit, explanation: str) -> bool:
    """Run a command in front of the user, and return whether it ended as the story has it."""
    tell(f"\n$ copair {shlex.join(command)}")
    if stage.show(*command) != expected_exit:
        return False
    tell(explanation)
    return True
