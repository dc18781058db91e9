"""`copair dashboard`."""

from pathlib import Path

import click

from copair.base.errors import Refused
from copair.base.project import Project, find_project
from copair.cli.output import json_option, print_json, tell

_UNTIL_STOPPED = "The dashboard is at that address until you press Ctrl+C. Whoever has its token can read it."
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen here. [as last time, else a free one]")
@click.option("--db", "files", type=_FILE, multiple=True, help="Show this board too. It is only read.")
@click.option("--tool", "tools", type=_FILE, multiple=True, help="Run this loop board tool's board_order, on a copy.")
@click.option("--publish", metavar="wss://RELAY", help="Answer a relay's questions about the boards, but not the jobs.")
@click.option("--publish-token-file", "token_file", type=_FILE, help="The file that holds the relay's token.")
@click.option("--demo", is_flag=True, help="Show throwaway jobs, and a board that changes while you watch.")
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
        server.opened(project, pair_with_tools(files, tools)) as (sources, shown),
        access.announce(project, listener.getsockname()[1]),
    ):
        address = _address(listener.getsockname()[1], token)
        if as_json:
            print_json({"url": address, "boards": [{"id": source.id, "name": source.name} for source in sources]})
        else:
            print(address, flush=True)
            tell(_UNTIL_STOPPED)
        server.serve(listener, token, sources, shown, relay, tell)


def open_job(project: Project, job_id: str) -> None:
    """Open a job's page in the browser. If the project's dashboard is not running, serve it until Ctrl+C."""
    from copair.dashboard import access

    token = access.lasting_token(tell)

    def show(port: int) -> None:
        address = f"{_address(port, token)}#/job?id={job_id}"
        print(address, flush=True)
        access.open_in_browser(address)

    if port := access.running_port(project):
        show(port)
        return

    from copair.dashboard import server

    with access.listen(None, project, tell) as listener, server.opened(project, {}) as (sources, _):
        port = listener.getsockname()[1]
        with access.announce(project, port):
            show(port)
            tell(_UNTIL_STOPPED)
            server.serve(listener, token, sources, project, None, tell)


def _address(port: int, token: str) -> str:
    return f"http://127.0.0.1:{port}/?token={token}"
