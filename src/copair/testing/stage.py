"""A scratch repository in which copair runs against the stand-in, out of reach of the user's sign-in."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from copair.base.homes import cache_home, private_folder
from copair.base.process.command import CommandFailed, run
from copair.testing.home import isolated_environment
from copair.testing.script import Json
from copair.testing.server import StandIn

COPAIR = (sys.executable, "-P", "-m", "copair")


@dataclass(frozen=True)
class Stage:
    home: Path
    repository: Path
    environment: dict[str, str]
    model: StandIn

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.repository / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def git(self, *args: str) -> None:
        run(["git", *args], cwd=self.repository, env=self.environment)

    def show(self, *args: str) -> int:
        """Run copair with its output going to the user."""
        return subprocess.run([*COPAIR, *args], cwd=self.repository, env=self.environment).returncode

    def job(self, *args: str) -> Json:
        """Run copair with --json and return what it prints, whatever its exit code."""
        try:
            output = run([*COPAIR, *args, "--json"], cwd=self.repository, env=self.environment)
        except CommandFailed as failed:
            output = failed.stdout
        return dict(json.loads(output))


@contextmanager
def staged(committed: dict[str, str]) -> Iterator[Stage]:
    """Yield a stage whose repository has one commit with these files, and remove it afterwards."""
    with tempfile.TemporaryDirectory(prefix="stage-", dir=private_folder(cache_home())) as scratch, StandIn() as model:
        home = Path(scratch)
        environment = isolated_environment(home, model.url, os.environ.get("PATH", os.defpath))
        environment |= {name: os.environ[name] for name in ("TERM", "COLORTERM", "NO_COLOR") if name in os.environ}
        (home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.invalid\n")
        stage = Stage(home, private_folder(home / "shop"), environment, model)
        stage.write(committed)
        stage.git("init", "--quiet", "--initial-branch=main")
        stage.git("add", "--all", "--force")
        stage.git("commit", "--quiet", "--message=Open the shop")
        yield stage
