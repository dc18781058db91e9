"""`--panel`: a second view of a job, in a tmux pane or a new terminal."""

import os
import shlex
import shutil
import subprocess

from copair.base.process.platform import terminal_commands
from copair.base.project import Project, state_home
from copair.hosts.programs import launcher

SECONDS_TO_FAIL = 1


def open_panel(project: Project, job_id: str) -> bool:
    # The new shell has its terminal's environment, and not ours.
    watch = shlex.join(["env", f"COPAIR_STATE_DIR={state_home()}", str(launcher()), "jobs", "watch", job_id])
    script = f"cd {shlex.quote(str(project.root))} && {watch}; printf '\\nPress Enter to close. '; read _"
    line = shlex.join(["sh", "-c", script])
    tmux = [["tmux", "split-window", "-d", "-h", line]] if os.environ.get("TMUX") else []
    return any(_opens(command) for command in (*tmux, *terminal_commands(line)) if shutil.which(command[0]))


def _opens(command: list[str]) -> bool:
    """Some of these return at once, and others stay for as long as their window."""
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
    try:
        return process.wait(SECONDS_TO_FAIL) == 0
    except subprocess.TimeoutExpired:
        return True
