"""Translates the servers of --mcp-config into Codex's configuration."""

from copair.agents.mcp import expanded, mcp_servers
from copair.agents.turn import Json
from copair.base.errors import Refused
from copair.config.model import ExtraPermissions


def given_servers(permissions: ExtraPermissions) -> tuple[dict[str, Json], dict[str, str]]:
    """Return the servers, and the variables that carry their keys, since anyone can read a command line."""
    servers: dict[str, Json] = {}
    variables: dict[str, str] = {}
    for name, written in mcp_servers(permissions).items():
        given = expanded(written)
        server: Json
        if given.command:
            for variable, value in given.env.items():
                if variables.get(variable, value) != value:
                    raise Refused(f"Codex cannot give two MCP servers different values of {variable}.")
            variables |= given.env
            server = {"command": given.command, "args": given.args, "env_vars": list(given.env)}
        elif given.url and given.type in ("", "http", "streamable-http"):
            server = {"url": given.url, "env_http_headers": {}}
            for header, value in given.headers.items():
                variable = f"COPAIR_MCP_{len(variables)}_TOKEN"
                server["env_http_headers"][header] = variable
                variables[variable] = value
        else:
            raise Refused(f"Codex cannot use the MCP server {name!r}: it needs a `command`, or an HTTP `url`.")
        servers[name] = {**server, "enabled": True, "default_tools_approval_mode": "approve"}
    return servers, variables
