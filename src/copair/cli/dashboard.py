"""`copair dashboard`."""

from pathlib import Path

import click

from copair.base.errors import Refused
from copair.base.project import find_project
from copair.cli.output import json_option, print_json, tell

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen here. [as last time, else a free one]")
@click.option("--db", "files", type=_FILE, multiple=True, help="Show this board too. It is only read.")
@click.option("--tool", "tools", type=_FILE, multiple=True, help="Run this loop board tool's board_order, on a copy.")
@click.option("--publish", metavar="wss://RELAY", help="Answer a relay's questions about the boards, but not the jobs.")
@click.option("--publish-token-file", "token_file", type=_FILE, help="The file that holds the relay's token.")
@click.option("--demo", is_flag=True, help="Show a throwaway board that changes while you watch.")
@json_option
def dashboard(
    port: int | None,
    files: tuple[Path, ...],
    tools: tuple[Path, ...],
    publish: str | None,
    token_file: Path | None,
    demo: bool,
    as_json: bool,
) -> None:
    """Serve a live, read-only page of the board and the jobs, to you alone. Ctrl+C stops it.

    \b
    Example:
      copair dashboard --db .claude/todo.db
    """
    # The web server is slow to import, and `copair --help` loads this module.
    from copair.dashboard import access, server
    from copair.dashboard.files import pair_with_tools
    from copair.dashboard.relay import relay_at

    if (publish is None) != (token_file is None):
        raise Refused("--publish and --publish-token-file must be used together.")
    relay = None
    if publish is not None and token_file:
        relay = relay_at(publish, token_file)
    project = None if demo else find_project()
    token = access.new_token() if demo else access.lasting_token(tell)
    if relay and relay.token == token:
        raise Refused(f"{token_file} holds the dashboard's own token. Give the relay a different one.")
    with (
        access.listen(port, project, tell) as listener,
        server.opened(project, pair_with_tools(files, tools)) as sources,
    ):
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
        if as_json:
            print_json({"url": address, "boards": [{"id": source.id, "name": source.name} for source in sources]})
        else:
            print(address, flush=True)
            tell("The dashboard is at that address until you press Ctrl+C. Whoever has its token can read it.")
        server.serve(listener, token, sources, project, relay, tell)
