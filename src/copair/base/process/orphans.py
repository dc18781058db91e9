"""Processes that have lost their supervisor, because it was killed before it could stop them."""

from contextlib import suppress
from pathlib import Path

SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))


def end_orphans(job_id: str) -> None:
    """They are known by the variable that every agent and check of the job inherits."""
    import psutil

    orphans = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("COPAIR_JOB") == job_id and not any(
                SUPERVISOR in one.cmdline() for one in (process, *process.parents())
            ):
                process.kill()
                orphans.append(process)
    psutil.wait_procs(orphans, timeout=1)
