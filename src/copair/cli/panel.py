"""`--panel`: a second view of a job, in a tmux pane or a new terminal."""

import os
import shlex
import shutil
import subprocess

from copair.base.homes import state_home
from copair.base.process.platform import terminal_commands
from copair.base.project import Project
from copair.hosts.programs import launcher

SECONDS_TO_FAIL = 1


def open_panel(project: Project, job_id: str) -> bool:
    """Run `copair jobs watch` in a new pane or window, and return whether one opened."""
    # The new shell has its terminal's environment, and not ours.
    watch = shlex.join(["env", f"COPAIR_STATE_DIR={state_home()}", str(launcher()), "jobs", "watch", job_id])
    script = f"cd {shlex.quote(str(project.root))} && {watch}; printf '\\nPress Enter to close. '; read _"
    line = shlex.join(["sh", "-c", script])
    commands = list(terminal_commands(line))
    if os.environ.get("TMUX"):
        commands.insert(0, ["tmux", "split-window", "-d", "-h", line])
    return any(_opens(command) for command in commands if shutil.which(command[0]))


def _opens(command: list[str]) -> bool:
    """Run a terminal's command, and return whether it worked. Some exit at once, and others when the window closes."""
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
    try:
        return process.wait(SECONDS_TO_FAIL) == 0
    except subprocess.TimeoutExpired:
        return True
