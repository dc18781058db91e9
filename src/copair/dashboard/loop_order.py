"""Gets a loop board's order from its own tool. That is the user's code, so it runs in a child process, on a copy."""

import json
import os
import runpy
import sqlite3
import sys
from pathlib import Path

from copair.base.errors import Refused
from copair.base.process.command import CommandFailed, run

SECONDS_FOR_THE_TOOL = 20


def ask_tool(tool: Path, copy: Path) -> dict[str, bool]:
    """Run the tool. Return each item's id, in order, and whether it can be started."""
    answer = copy.with_suffix(".order")
    answer.unlink(missing_ok=True)
    command = [sys.executable, "-B", "-P", "-m", __name__, str(tool), str(copy), str(answer)]
    try:
        run(command, env=os.environ, cwd=copy.parent, timeout=SECONDS_FOR_THE_TOOL)
        return dict(json.loads(answer.read_bytes()))
    except (CommandFailed, FileNotFoundError) as error:
        said = error.said.rpartition("\n")[2] if isinstance(error, CommandFailed) else ""
        advice = "Without --tool, the board is shown in copair's order."
        raise Refused(f"board_order in {tool} failed: {said or 'it gave no answer'}. {advice}") from error


def _run_tool(tool: str, copy: str, answer: str) -> None:
    sys.argv = [tool]
    sys.path.insert(0, str(Path(tool).parent))
    connection = sqlite3.connect(copy)
    connection.row_factory = sqlite3.Row
    pairs = runpy.run_path(tool)["board_order"](connection)
    Path(answer).write_text(json.dumps([(str(row[0]), bool(startable)) for row, startable in pairs]))


if __name__ == "__main__":
    _run_tool(*sys.argv[1:])
