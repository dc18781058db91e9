"""Put the two CLIs from their wheels into a folder, under the names that copair looks for on PATH."""

import argparse
import runpy
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

from copair.agents import drivers

BINARIES = {"claude": "claude_agent_sdk/_bundled/claude", "codex": "codex_cli_bin/bin/codex"}


def versions_in(packages: Path) -> dict[str, str]:
    """Return each CLI's version. Claude Code's is not that of its wheel."""
    (codex,) = distributions(name="openai-codex-cli-bin", path=[str(packages)])
    claude = runpy.run_path(str(packages / "claude_agent_sdk/_cli_version.py"))["__cli_version__"]
    return {"claude": claude, "codex": codex.version}


def require_floors(packages: Path) -> None:
    for name, version in versions_in(packages).items():
        floor = drivers.agent(name).oldest_version
        if version != floor:
            sys.exit(f"requirements-floors.txt has {name} {version}, but its driver's oldest_version is {floor}.")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--floors", action="store_true", help="link the oldest versions, whose wheels are in the folder")
options = parser.parse_args()
packages = Path(sysconfig.get_path("purelib"))
if options.floors:
    packages = options.folder
    require_floors(packages)
options.folder.mkdir(exist_ok=True)
for name, binary in BINARIES.items():
    (options.folder / name).unlink(missing_ok=True)
    (options.folder / name).symlink_to((packages / binary).resolve(strict=True))
