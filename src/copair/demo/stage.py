"""Sets the demo up in a scratch folder, where it can reach neither the user's sign-in nor the network."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from copair.agents import roster
from copair.config.model import AGENTS, AgentName
from copair.demo import story
from copair.errors import Failure
from copair.process.command import run
from copair.project import cache_home, private_folder
from copair.standin import StandIn, isolated_environment


@dataclass(frozen=True)
class Stage:
    repository: Path
    environment: dict[str, str]

    def copair(self, *args: str) -> int:
        return subprocess.run(
            [sys.executable, "-P", "-m", "copair", *args], cwd=self.repository, env=self.environment
        ).returncode

    def git(self, *args: str) -> None:
        run(
            ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.invalid", *args],
            cwd=self.repository,
            env=self.environment,
        )


def available_agents() -> list[AgentName]:
    if found := [name for name in AGENTS if roster.is_available(name)]:
        return found
    ways = " or ".join(f"`{roster.agent(name).INSTALL}`" for name in AGENTS)
    raise Failure("not_installed", f"The demo needs Claude Code or Codex, though no account. Install one with {ways}.")


@contextmanager
def staged() -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory(prefix="demo-", dir=private_folder(cache_home())) as scratch,
        StandIn(story.scripted_reviewer) as model,
    ):
        environment = isolated_environment(Path(scratch, "home"), model.url, os.environ.get("PATH", os.defpath))
        environment |= {name: os.environ[name] for name in ("TERM", "COLORTERM", "NO_COLOR") if name in os.environ}
        stage = Stage(private_folder(Path(scratch, "shop")), environment)
        (stage.repository / "cart.py").write_text(story.BEFORE)
        stage.git("init", "--quiet", "--initial-branch=main")
        stage.git("add", ".")
        stage.git("commit", "--quiet", "--message=Add the cart")
        (stage.repository / "cart.py").write_text(story.AFTER)
        (stage.repository / "checkout.py").write_text(story.CHECKOUT)
        (stage.repository / ".env").write_text("PAYMENT_KEY=never-shown-to-a-model\n")
        yield stage
