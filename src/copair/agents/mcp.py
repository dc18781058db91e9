"""The files that --mcp-config names. They are in Claude Code's format, for either agent."""

import os
import re
from pathlib import Path

import msgspec

from copair.agents.turn import Json
from copair.base.errors import Refused
from copair.base.text import read_text
from copair.config.model import ExtraPermissions

OWN_SERVER = "copair"


class Server(msgspec.Struct):
    """The fields that both agents know."""

    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}


class _File(msgspec.Struct, rename="camel"):
    mcp_servers: dict[str, Json]


def mcp_servers(permissions: ExtraPermissions) -> dict[str, Json]:
    """Return the servers in the user's --mcp-config files by name, as they were written."""
    servers: dict[str, Json] = {}
    for path in permissions.mcp_configs:
        try:
            found = msgspec.json.decode(read_text(Path(path)), type=_File).mcp_servers
            msgspec.convert(found, dict[str, Server])
        except OSError as error:
            raise Refused(f"--mcp-config {path}: {error.strerror}.") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refused(f'--mcp-config {path}: {error}. It takes plain JSON with "mcpServers".') from error
        if OWN_SERVER in found:
            raise Refused(
                f"--mcp-config {path}: the name {OWN_SERVER!r} is taken by copair's own server. Rename yours."
            )
        servers |= found
    return servers


def expanded(written: Json) -> Server:
    """Return a server with `${NAME}` and `${NAME:-default}` filled in, as Claude Code does for itself."""
    server = msgspec.convert(written, Server)
    return Server(
        type=server.type,
        command=_expand(server.command),
        args=[_expand(argument) for argument in server.args],
        env={name: _expand(value) for name, value in server.env.items()},
        url=_expand(server.url),
        headers={name: _expand(value) for name, value in server.headers.items()},
    )


def _expand(text: str) -> str:
    def value_of(reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if default is None:
            default = reference[0]  # a variable that is not set stays as it was written
        return os.environ.get(name, default)

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value_of, text)
