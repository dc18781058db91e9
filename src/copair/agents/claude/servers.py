"""The MCP servers of a turn, in the form that Claude Code's --mcp-config takes."""

import shlex

from copair.agents.claude import user_files
from copair.agents.mcp import OWN_SERVER
from copair.agents.mcp_folders import relocated_servers
from copair.agents.turn import Json, Scratch, ToolConnection, Turn


def servers_for(turn: Turn, scratch: Scratch) -> dict[str, Json]:
    """Return the servers that the turn inherits, those that it is given, and copair's own."""
    servers: dict[str, Json] = {}
    if turn.fence.inherits_mcp:
        for name, server in user_files.mcp_servers(turn.project).items():
            servers[name] = server | {"cwd": str(scratch.folder_for_servers())}
    servers |= relocated_servers(turn.fence, scratch)
    servers = {name: _without_cwd(server) for name, server in servers.items()}
    if scratch.server:
        servers[OWN_SERVER] = _own_server(scratch.server)
    return servers


def _without_cwd(server: Json) -> Json:
    """Return a server whose programs change to its `cwd` themselves. Claude Code 2.1.358 has no setting for that."""
    server = dict(server)
    folder = server.pop("cwd")
    if command := server.get("command"):
        server["command"] = "/bin/sh"
        server["args"] = ["-c", 'cd "$0" && exec "$@"', folder, command, *server.get("args", [])]
    if helper := server.get("headersHelper"):
        server["headersHelper"] = f"cd {shlex.quote(folder)} || exit; {helper}"
    return server


def _own_server(server: ToolConnection) -> Json:
    program, *arguments = server.command
    return {"command": program, "args": arguments, "alwaysLoad": True, "timeout": server.seconds * 1000}
