"""`copair todo`."""

import click

from copair.board.retries import until_written
from copair.cli.output import json_option
from copair.cli.todo import boards, phases, queries, roast, tasks

for _command in (queries.next_task, *tasks.COMMANDS, roast.roast):
    assert _command.callback
    _command.callback = until_written(_command.callback)


@click.group(
    commands=[*queries.COMMANDS, *tasks.COMMANDS, roast.roast, *phases.COMMANDS, *boards.COMMANDS],
    invoke_without_command=True,
)
@json_option
@click.pass_context
def todo(context: click.Context, as_json: bool) -> None:
    """The project's task board, shared by you and both agents.

    With no command, it lists the tasks.

    \b
    Examples:
      copair todo init
      copair todo add --title "Limit the cache" --severity high --points 3 --area cache
      copair todo add "Evict by age" --depends-on SB-001
      copair todo next --claim
      copair todo move SB-001 done --evidence "make test passes"
    """
    if not context.invoked_subcommand:
        context.invoke(queries.list_tasks, as_json=as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}
