"""--mcp-config in Codex's terms."""

from copair.agents.mcp import expanded, mcp_servers
from copair.agents.turn import Json
from copair.base.errors import Refused
from copair.config.model import ExtraPermissions


def given_servers(permissions: ExtraPermissions) -> tuple[dict[str, Json], dict[str, str]]:
    """The servers, and the variables in which their keys travel, since anyone can read a command line."""
    servers: dict[str, Json] = {}
    variables: dict[str, str] = {}
    for name, written in mcp_servers(permissions).items():
        given = expanded(written)
        server: Json
        if given.command:
            if clash := next((key for key, value in given.env.items() if variables.get(key, value) != value), None):
                raise Refused(f"Codex cannot give two MCP servers different values of {clash}.")
            variables |= given.env
            server = {"command": given.command, "args": given.args, "env_vars": list(given.env)}
        elif given.url and given.type in ("", "http", "streamable-http"):
            server = {"url": given.url, "env_http_headers": {}}
            for header, value in given.headers.items():
                server["env_http_headers"][header] = variable = f"COPAIR_MCP_{len(variables)}_TOKEN"
                variables[variable] = value
        else:
            raise Refused(f"Codex cannot use the MCP server {name!r}: it needs a `command`, or an HTTP `url`.")
        servers[name] = {**server, "enabled": True, "default_tools_approval_mode": "approve"}
    return servers, variables
