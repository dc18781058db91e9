"""Sets the demo's repository up."""

from collections.abc import Iterator
from contextlib import contextmanager

from copair.agents import drivers
from copair.base.errors import Failure
from copair.cli.demo import build_story, story
from copair.config.model import AGENTS, AgentName
from copair.testing import Stage, staged


def available_agents() -> list[AgentName]:
    if found := [name for name in AGENTS if drivers.is_available(name)]:
        return found
    ways = " or ".join(f"`{drivers.agent(name).install_command}`" for name in AGENTS)
    raise Failure("not_installed", f"The demo needs Claude Code or Codex, though no account. Install one with {ways}.")


@contextmanager
def shop_with_a_change() -> Iterator[Stage]:
    with staged({"cart.py": story.BEFORE}) as stage:
        stage.model.script = story.scripted_reviewer
        stage.write({"cart.py": story.AFTER, "checkout.py": story.CHECKOUT, ".env": "PAYMENT_KEY=never-shown\n"})
        yield stage


@contextmanager
def shop_with_a_task() -> Iterator[Stage]:
    with staged({"cart.py": story.BEFORE, "test.sh": build_story.TEST}) as stage:
        stage.model.script = build_story.scripted_pair
        yield stage
