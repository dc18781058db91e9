"""Serves MCP for one turn, from inside the job's worker. The agent reaches it through `relay.py`."""

import json
import socket
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

from copair import __version__
from copair.agents.json_lines import json_object
from copair.agents.mcp import OWN_SERVER
from copair.agents.tools.relay import GOODBYE
from copair.agents.tools.toolbox import Tool
from copair.agents.turn import Agent, Json, ToolConnection, Transcript, require_fence
from copair.base.text import storable

RELAY = Path(__file__).with_name("relay.py")
# The tools have their own deadlines, and the turn has one too.
CALL_SECONDS = 24 * 3600
# An agent closes the connection as it exits, which can be just before its last event is read.
SECONDS_FOR_LAST_EVENT = 1
METHOD_NOT_FOUND = -32601


class _Cancelled(Exception):
    """The agent no longer waits for a call."""


class _Call(NamedTuple):
    thread: threading.Thread
    over: threading.Event
    """Set once the call has been answered or cancelled."""


class ToolServer:
    """Listens inside a `with` block, and ends every command that still runs when the block does."""

    def __init__(self, agent: Agent, tools: dict[str, Tool], transcript: Transcript) -> None:
        self.connection: ToolConnection | None = None
        self._agent = agent
        self._transcript = transcript
        self._tools = tools
        self._resources = ExitStack()
        self._sending = threading.Lock()
        self._calls: dict[str, _Call] = {}
        self._closing = threading.Event()
        self._was_listed = False
        self._lost_at: float | None = None
        self._lost_a_call = False
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        if self._tools:
            # Not in TMPDIR, since a socket's path can be at most 104 bytes long.
            folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="copair-", dir="/tmp"))
            listener = self._resources.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(f"{folder}/socket")
            listener.listen()
            threading.Thread(target=self._serve, args=(listener,), daemon=True).start()
            command = [sys.executable, "-I", "-S", str(RELAY), f"{folder}/socket"]
            self.connection = ToolConnection(command, list(self._tools), CALL_SECONDS)
            self._transcript.tools = list(self._tools)
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        for call in list(self._calls.values()):
            call.thread.join()
        self._resources.close()

    def confirm_working(self) -> None:
        """Raise if a tool has failed, or if the agent goes on without its tools. It would not say so itself."""
        if self._error:
            raise self._error
        if not self._tools or not self._transcript.model_spoke:
            return
        require_fence(self._was_listed, self._agent.title, "it did not start copair's tool server")
        is_lost = self._lost_at is not None and time.monotonic() - self._lost_at > SECONDS_FOR_LAST_EVENT
        went_on = (is_lost and not self._transcript.finished) or self._transcript.lost_tools
        lost_a_result = self._lost_a_call and self._transcript.finished
        require_fence(not (went_on or lost_a_result), self._agent.title, "copair's tool server died")

    def _serve(self, listener: socket.socket) -> None:
        """Answer the agent. A second connection means that it has started the server again, after it had died."""
        line = b""
        with suppress(OSError):
            with listener.accept()[0] as client, client.makefile("rb") as lines, suppress(ConnectionError):
                for line in lines:
                    if message := json_object(line):
                        self._dispatch(client, message)
            if line != GOODBYE and not self._transcript.finished:
                self._transcript.lost_tools = True
            self._lost_a_call = any(not call.over.is_set() for call in self._calls.values())
            self._lost_at = time.monotonic()
            with listener.accept()[0]:
                self._transcript.lost_tools = True

    def _dispatch(self, client: socket.socket, message: Json) -> None:
        parameters = message.get("params") or {}
        match message.get("method"):
            case "initialize":
                about = {"name": OWN_SERVER, "version": __version__}
                result: Json = {"protocolVersion": parameters.get("protocolVersion"), "capabilities": {"tools": {}}}
                self._send(client, message, result={**result, "serverInfo": about})
            case "tools/list":
                self._was_listed = True
                listings = [tool.listing(name) for name, tool in self._tools.items()]
                self._send(client, message, result={"tools": listings})
            case "tools/call" if not self._closing.is_set():
                over = threading.Event()
                thread = threading.Thread(target=self._call, args=(client, message, over))
                thread.start()
                self._calls[str(message.get("id"))] = _Call(thread, over)
            case "notifications/cancelled" if call := self._calls.get(str(parameters.get("requestId"))):
                call.over.set()
            case "ping":
                self._send(client, message, result={})
            case _ if "id" in message:
                self._send(client, message, error={"code": METHOD_NOT_FOUND, "message": "Method not found"})

    def _call(self, client: socket.socket, message: Json, over: threading.Event) -> None:
        def tick() -> None:
            if over.is_set() or self._closing.is_set():
                raise _Cancelled

        tool = self._tools.get(str(message["params"].get("name")))
        given = message["params"].get("arguments") or {}
        arguments = {name: storable(str(value)) for name, value in given.items() if value is not None}
        try:
            if tool is None:
                text = "There is no such tool."
            elif missing := [name for name in tool.required if name not in arguments]:
                text = f"This tool needs the argument `{missing[0]}`."
            else:
                text = tool.call(arguments, tick)
        except _Cancelled:
            return
        except Exception as error:
            self._error = error
            return
        over.set()
        # A failure is not sent as an error, of which Claude Code 2.1.358 keeps only 10,000 characters.
        self._send(client, message, result={"content": [{"type": "text", "text": text}]})

    def _send(self, client: socket.socket, request: Json, **answer: object) -> None:
        with self._sending, suppress(OSError):
            client.sendall(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **answer}).encode() + b"\n")
