"""The dashboard's token and port. Both last across restarts, so that a bookmark keeps working."""

import html
import os
import re
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from copair.base import records
from copair.base.errors import Refused
from copair.base.homes import can_write, private_folder, state_home
from copair.base.process.locks import is_locked, try_lock, wait_for_lock
from copair.base.project import Project

TOKEN_FILE = "dashboard-token"
PORT_FILE = "dashboard-port"
OPENER_FILE = "dashboard-open.html"
_TOKEN_BYTES = 24


def new_token() -> str:
    return secrets.token_hex(_TOKEN_BYTES)


def lasting_token(tell: Callable[[str], None]) -> str:
    """Return the user's token, which is created on first use. One that others could have read is replaced."""
    path = state_home() / TOKEN_FILE
    if not can_write(path.parent):
        if token := _stored_token(path):
            return token
        tell(f"{path} cannot be written from here, so this address works only until the dashboard stops.")
        return new_token()
    with wait_for_lock(private_folder(path.parent) / f"{TOKEN_FILE}.lock", lambda: None):
        if token := _stored_token(path):
            return token
        if os.path.lexists(path):
            tell(f"{path} was damaged or open to other users. It has a new token, so update your bookmarks.")
            path.unlink()
        token = new_token()
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(f"{token}\n", encoding="ascii")
        return token


def listen(port: int | None, project: Project | None, tell: Callable[[str], None]) -> socket.socket:
    """Listen on `port`, or else on the one that the project's dashboard had before. The caller closes the socket."""
    if project is None or port == 0:
        return _bind(port or 0)
    path = project.state / PORT_FILE
    if port is None and (usual := _stored_port(path)):
        try:
            return _bind(usual)
        except Refused:
            tell(f"The usual port {usual} is in use, so the address is a different one. `--port N` sets another.")
            return _bind(0)
    listener = _bind(port or 0)
    with suppress(OSError):
        private_folder(path.parent)
        records.write(path, listener.getsockname()[1])
    return listener


def announce(project: Project | None, port: int) -> AbstractContextManager[object]:
    """Take the lock by which other commands know that this port is the project's dashboard."""
    if project is None or port != _stored_port(project.state / PORT_FILE) or not can_write(project.state):
        return nullcontext()
    return try_lock(_port_lock(project, port)) or nullcontext()


def running_port(project: Project) -> int | None:
    """Return the port of the project's dashboard, if it runs. Whatever else listens there must not get the token."""
    port = _stored_port(project.state / PORT_FILE)
    if port and is_locked(_port_lock(project, port)):
        return port
    return None


def open_in_browser(address: str) -> None:
    """Open an address by way of a private file, since other users can read a browser's command line."""
    if not can_write(state_home()):
        return
    page = private_folder(state_home()) / OPENER_FILE
    page.touch(mode=0o600)
    page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">\n', encoding="utf-8")
    threading.Thread(target=webbrowser.open, args=[page.as_uri()]).start()  # some browsers return only when closed


def _port_lock(project: Project, port: int) -> Path:
    return project.state / f"dashboard-{port}.lock"


def _stored_token(path: Path) -> str | None:
    """Return the token in the file, if it is whole and only this user can read it."""
    with suppress(OSError, UnicodeDecodeError):
        info = path.stat()
        token = path.read_text(encoding="ascii").strip()
        is_private = info.st_uid == os.getuid() and not info.st_mode & 0o077
        if is_private and re.fullmatch("[0-9a-f]{2}" * _TOKEN_BYTES, token):
            return token
    return None


def _stored_port(path: Path) -> int | None:
    with suppress(OSError, ValueError):
        if 0 < (port := int(path.read_bytes())) < 2**16:
            return port
    return None


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise Refused(f"Port {port} cannot be used: {reason}. Without --port, copair picks a free port.") from error
