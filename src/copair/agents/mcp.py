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
    """By name, and as they were written."""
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
    """With `${NAME}` and `${NAME:-default}` filled in, as Claude Code does for itself."""

    def value(reference: re.Match[str]) -> str:
        return os.environ.get(reference[1], reference[0] if reference[2] is None else reference[2])

    def fill(text: str) -> str:
        return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)

    server = msgspec.convert(written, Server)
    env, headers = ({name: fill(text) for name, text in table.items()} for table in (server.env, server.headers))
    return Server(server.type, fill(server.command), list(map(fill, server.args)), env, fill(server.url), headers)
