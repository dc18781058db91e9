"""Put the two CLIs from their wheels into a folder, under the names that copair looks for on PATH."""

import sys
import sysconfig
from pathlib import Path

BINARIES = {"claude": "claude_agent_sdk/_bundled/claude", "codex": "codex_cli_bin/bin/codex"}

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
for name, binary in BINARIES.items():
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(Path(sysconfig.get_path("purelib"), binary).resolve(strict=True))
