"""Processes that have lost their keeper, because it was killed before it could stop them."""

from contextlib import suppress
from pathlib import Path

KEEPER = str(Path(__file__).with_name("keeper.py"))


def end_strays(job_id: str) -> None:
    """They are known by the variable that every agent and check of the job inherits."""
    import psutil

    strays = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("COPAIR_JOB") == job_id and not any(
                KEEPER in one.cmdline() for one in (process, *process.parents())
            ):
                process.kill()
                strays.append(process)
    psutil.wait_procs(strays, timeout=1)
