"""The HTTP side of the stand-in."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from typing import Self

from copair.testing import messages, responses
from copair.testing.script import Costly, Disconnect, Event, HttpError, Json, Request, Say, Script, Silence, in_order

APIS = {"/v1/messages": messages, "/v1/responses": responses}
CODEX_SEARCH = "/v1/alpha/search"  # where newer models search, through the tool `web__run`


class StandIn(ThreadingHTTPServer):
    """Answers each model request from `script`, and keeps the requests. Serves inside a `with` block."""

    request_queue_size = 128

    def __init__(self, script: Script | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script or in_order(Say("ok"))
        self.requests: list[Request] = []
        self.search_works = True
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    """Answers model requests. Anything else gets an error, so as a proxy it lets nothing leave the machine."""

    server: StandIn

    def log_message(self, *_: object) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):  # the agent was stopped in mid-request
            super().handle()

    def do_GET(self) -> None:
        # Codex tries a WebSocket first. Any other refusal costs it five retries.
        self.protocol_version = "HTTP/1.1"
        status = HTTPStatus.UPGRADE_REQUIRED if "Upgrade" in self.headers else HTTPStatus.NOT_FOUND
        self._send_json(status, {}, {"Connection": "close"})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if path == CODEX_SEARCH and self.server.search_works:
            self._send_json(HTTPStatus.OK, {"output": "A result."}, {})
            return
        api = APIS.get(path)
        if api is None:
            self._send_json(HTTPStatus.NOT_FOUND, {}, {})
            return
        request = api.read_request(json.loads(body), {name.lower(): value for name, value in self.headers.items()})
        if messages.is_search(request):
            self._send_events(messages.search_events(request, works=self.server.search_works))
            return
        self.server.requests.append(request)
        match self.server.script(request):
            case HttpError(status, error, headers):
                self._send_json(status, {"type": "error", "error": error}, headers)
            case Silence():
                self._send_events(islice(api.events(Say(""), request), 1))
                self.server.closing.wait()
            case Disconnect():
                self._send_events(islice(api.events(Say(""), request), 1), {"Content-Length": "1000000"})
            case Costly(output, input_tokens):
                self._send_answer(request, api.events(output, request, input_tokens))
            case output:
                self._send_answer(request, api.events(output, request))

    def _send_answer(self, request: Request, events: Iterable[Event]) -> None:
        # Claude Code asks for the whole answer at once after a stream has broken.
        if request.agent == "claude" and not request.body.get("stream"):
            self._send_json(HTTPStatus.OK, messages.whole_message(events), {})
        else:
            self._send_events(events)

    def _send_json(self, status: int, payload: Json, headers: dict[str, str]) -> None:
        data = json.dumps(payload).encode()
        self._send_head(status, {"Content-Type": "application/json", "Content-Length": str(len(data)), **headers})
        self.wfile.write(data)

    def _send_events(self, events: Iterable[Event], headers: dict[str, str] | None = None) -> None:
        self._send_head(HTTPStatus.OK, {"Content-Type": "text/event-stream", **(headers or {})})
        for kind, fields in events:
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def _send_head(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
