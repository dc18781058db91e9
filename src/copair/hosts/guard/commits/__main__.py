"""The process that git's hook, or a session's stop, starts in the background to work through the queue."""

import os

from copair.agents import drivers
from copair.agents.host_sandbox import refuse_inside_sandbox
from copair.base.crashes import as_failure
from copair.base.environment import private_git_variables
from copair.base.project import find_project
from copair.hosts.guard import switch
from copair.hosts.guard.commits import starter

try:
    refuse_inside_sandbox(host=None)  # the commits stay in the queue, for the session's next stop
    # This process serves every session and worktree, so it drops the variables that tie it to one.
    environment = drivers.base_environment() | private_git_variables()
    os.environ.clear()
    os.environ.update(environment)
    project = find_project()
    setting = switch.current(project)
    if setting and setting.commits:
        starter.work_through_queue(project)
except Exception as error:
    as_failure(error)
