"""Kills the processes of a job whose supervisor was killed before it could stop them."""

from contextlib import suppress
from pathlib import Path

SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))


def end_orphans(job_id: str) -> None:
    """Kill the job's processes that have no supervisor. Every agent and check of a job inherits `COPAIR_JOB`."""
    import psutil

    orphans = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("COPAIR_JOB") != job_id:
                continue
            is_supervised = any(SUPERVISOR in ancestor.cmdline() for ancestor in (process, *process.parents()))
            if not is_supervised:
                process.kill()
                orphans.append(process)
    psutil.wait_procs(orphans, timeout=1)
