"""What a shell offers beyond commands and options: files, and this project's jobs."""

from itertools import islice

import click
from click.shell_completion import CompletionItem

from copair.base.errors import Failure
from copair.base.project import find_project
from copair.jobs.folder import all_jobs

JOBS_OFFERED = 20
_FILE_METAVARS = ("PATH", "PATHS", "FILE", "FILES", "[FILE]...", "TOKEN_FILE", "BACKUP")


class _JobId(click.types.StringParamType):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        try:
            matching = (folder for folder in all_jobs(find_project()) if folder.id.startswith(incomplete))
            found = [folder.status() for folder in islice(matching, JOBS_OFFERED)]
        except Failure:
            return []
        return [CompletionItem(job.id, help=f"{job.kind}, {job.state}") for job in found]


def add_completion(command: click.Command) -> None:
    """Make a command's parameters complete job ids and paths. Each is recognised by what the help calls its value."""
    for parameter in command.params:
        value = (parameter.metavar or parameter.name or "").upper()
        if value == "JOB":
            parameter.type = _JobId()
        elif value == "DIR" or value in _FILE_METAVARS:
            parameter.type = click.Path(file_okay=value != "DIR")
    for subcommand in getattr(command, "commands", {}).values():
        add_completion(subcommand)
