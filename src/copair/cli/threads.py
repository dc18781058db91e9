"""`copair threads`."""

import click

from copair.base.environment import refuse_inside_job
from copair.base.project import find_project
from copair.cli.output import json_option, print_json, print_table, tell, time_cell
from copair.jobs import threads as thread_store


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def threads(context: click.Context, as_json: bool) -> None:
    """List this project's named conversations, or forget some.

    \b
    Example:
      copair threads forget cache
    """
    if not context.invoked_subcommand:
        context.invoke(list_threads, as_json=as_json)


@threads.command("list")
@json_option
def list_threads(as_json: bool) -> None:
    """List the threads, latest first.

    \b
    Example:
      copair threads list --json
    """
    found = thread_store.all_threads(find_project())
    if as_json:
        print_json(
            [
                {
                    "name": entry.name,
                    "agent": entry.agent,
                    "id": entry.thread.id,
                    "job": entry.last_job,
                    "updated": entry.updated,
                }
                for entry in found
            ]
        )
    elif found:
        rows = [(entry.name, entry.agent, time_cell(entry.updated), entry.last_job) for entry in found]
        print_table([("THREAD", "AGENT", "LAST USED", "LAST JOB"), *rows])
    else:
        tell("This project has no threads. `copair ask --thread NAME` begins one.")


@threads.command()
@click.argument("names", nargs=-1, required=True)
@json_option
def forget(names: tuple[str, ...], as_json: bool) -> None:
    """Forget threads. The agent's own history of them stays.

    \b
    Example:
      copair threads forget cache
    """
    refuse_inside_job()
    project = find_project()
    for name in names:
        thread_store.forget(project, name)
    if as_json:
        print_json({"forgotten": names})
    else:
        tell(f"Forgot {', '.join(names)}.")
