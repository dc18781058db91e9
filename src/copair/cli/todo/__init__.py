"""`copair todo`."""

import click

from copair.cli.todo import boards, queries, tasks


@click.group(commands=[*queries.COMMANDS, *tasks.COMMANDS, *boards.COMMANDS])
def todo() -> None:
    """The project's task board, shared by you and both agents.

    \b
    Examples:
      copair todo init
      copair todo add --title "Limit the cache" --severity high --points 3 --area cache
      copair todo next --claim
      copair todo move SB-001 done --evidence "make test passes"
    """
