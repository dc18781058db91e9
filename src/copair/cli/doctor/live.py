"""`copair doctor --live`: one tiny real call, since only the service can tell that a key or a quota is good."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from copair.base.process.command import CommandFailed, run
from copair.cli.doctor.checkup import Diagnosis
from copair.config.model import AgentName
from copair.testing.stage import COPAIR

LIVE_SECONDS = 120


def live_call(name: AgentName) -> Iterator[Diagnosis]:
    ask = ["ask", "Reply with the one word: ready", "--agent", name, "--effort", "low", "--timeout", str(LIVE_SECONDS)]
    with tempfile.TemporaryDirectory(prefix="copair-") as empty:
        try:
            output = run(
                [*COPAIR, *ask, "--json"],
                cwd=Path(empty),
                env=os.environ | {"COPAIR_STATE_DIR": f"{empty}/state", "COPAIR_LIMITS_RETRY_SECONDS": "0"},
            )
        except CommandFailed as failed:
            output = failed.stdout
    error = json.loads(output)["error"]
    if error:
        # Not the whole message, which advises to resume a job that is gone with its folder.
        yield Diagnosis(f"{name} live call", False, error["cause"], agent=name)
    else:
        yield Diagnosis(f"{name} live call", True, "it answered", agent=name)
