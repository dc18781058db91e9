"""Claude Code and Codex as an engineering pair."""

import sys

__version__ = "0.2.0"

# Every command and the hook pass here first, before any module that needs POSIX is imported.
if sys.platform == "win32":
    sys.exit("copair does not run on Windows itself. Use WSL 2: run `wsl --install`, then install copair inside it.")
