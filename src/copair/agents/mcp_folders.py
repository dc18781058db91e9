"""Gives each server of --mcp-config a folder of its own to start in, in which its relative paths still work.

A server has no sandbox. In the agent's folder, `python -m NAME` or `npx NAME` would run a file that a writer made, or
that came with the change under review.
"""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from copair.agents.mcp import expanded, mcp_servers
from copair.agents.turn import Fence, Json, Scratch

# No link can stand for `.` or `..`. Such a path may be a whole argument, or an option's value.
_DOT_PATH = re.compile(r"(?s)(?P<option>-[\w-]+=|)(?P<path>\.\.?(?:/.*)?)")
_MODULE_OPTION = re.compile(r"(?<!\S)-[uBIO]*m\s+\w+(?![\w./-])")
_FILE_NAME = re.compile(r"[\w.-]{1,100}\.[a-z]{2,6}\d?")
_BETWEEN_PATHS = re.compile(r"""[\s=:,;&|'"]+""")


def relocated_servers(fence: Fence, scratch: Scratch) -> dict[str, Json]:
    """Return the servers by name, each with a `cwd` that has links to only what it names of the agent's folder."""
    servers = {}
    for name, written in mcp_servers(fence.permissions).items():
        start_in = Path(tempfile.mkdtemp(dir=scratch.private, prefix="server-"))
        present = {path.name for path in fence.folder.iterdir()}
        for entry in _named_entries(written):
            if entry in present or _FILE_NAME.fullmatch(entry):  # it may create a file, such as its database
                with suppress(FileExistsError):  # two names differ only in case, on a disk that ignores it
                    (start_in / entry).symlink_to(fence.folder / entry)
        servers[name] = _with_absolute_dot_paths(written, fence.folder) | {"cwd": str(start_in)}
    return servers


def _named_entries(written: Json) -> set[str]:
    """Return the first part of everything in a server's definition that could be a relative path."""
    server = expanded(written)
    values = [*server.args, *server.env.values(), str(written.get("headersHelper", ""))]
    if "/" in server.command:  # any other is looked up on PATH
        values.append(server.command)
    words = _BETWEEN_PATHS.split(_MODULE_OPTION.sub("", " ".join(values)))
    words += [value.rpartition("=")[2] for value in values if " " in value]
    return {os.path.normpath(word).partition("/")[0] for word in words}


def _with_absolute_dot_paths(written: Json, folder: Path) -> Json:
    def absolute(text: str) -> str:
        if found := _DOT_PATH.fullmatch(text):
            return f"{found['option']}{folder}/{found['path']}"
        return text

    server = dict(written)
    if "command" in server:
        server["command"] = absolute(server["command"])
        server["args"] = [absolute(argument) for argument in server.get("args", [])]
        server["env"] = {name: absolute(value) for name, value in server.get("env", {}).items()}
    return server
