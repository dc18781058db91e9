"""A small relay for `copair dashboard --publish`. It serves the dashboard's own page, and passes its questions on.

    python examples/relay.py --token-file FILE [--port N]

It listens on loopback, and checks only the publisher. Put it behind a proxy that adds TLS and signs viewers in.
"""

import argparse
import asyncio
import hmac
import itertools
import json
import socket
from pathlib import Path

import uvicorn
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from copair.dashboard.app import HEADERS, PAGE

SECONDS_FOR_AN_ANSWER = 60
MAX_ANSWER_BYTES = 500_000_000


class Relay:
    def __init__(self, token: str) -> None:
        self.authorization = f"Bearer {token}".encode()
        self.publisher: WebSocket | None = None
        self.ids = itertools.count(1)
        self.unanswered: dict[int, asyncio.Queue] = {}
        self.versions: dict[str, str] = {}
        self.changed = asyncio.Event()

    async def publish(self, connection: WebSocket) -> None:
        if not hmac.compare_digest(connection.headers.get("authorization", "").encode(), self.authorization):
            return await connection.close()
        await connection.accept()
        self.publisher = connection
        try:
            async for message in connection.iter_json():
                if message["type"] == "changed":
                    self.announce(message["versions"])
                elif message["type"] == "answer" and message["id"] in self.unanswered:
                    self.unanswered[message["id"]].put_nowait(message)
        finally:
            if self.publisher is connection:
                self.publisher = None
                self.announce({})

    def announce(self, versions: dict[str, str]) -> None:
        self.versions = versions
        self.changed.set()
        self.changed = asyncio.Event()

    async def ask(self, request: Request) -> Response:
        if not self.publisher:
            return unavailable("No dashboard is publishing to this relay.")
        ask_id, question = next(self.ids), request.path_params["question"]
        self.unanswered[ask_id] = asyncio.Queue()
        try:
            await self.publisher.send_json(
                {"type": "ask", "id": ask_id, "question": question, "params": dict(request.query_params)}
            )
            answer = await asyncio.wait_for(self.unanswered[ask_id].get(), SECONDS_FOR_AN_ANSWER)
            return JSONResponse(answer["body"], answer["status"], HEADERS)
        except TimeoutError:
            return unavailable("The dashboard did not answer.")
        finally:
            del self.unanswered[ask_id]

    async def events(self, request: Request) -> Response:
        async def stream():
            while True:
                changed = self.changed
                yield json.dumps(self.versions)
                await changed.wait()

        return EventSourceResponse(stream())


def unavailable(message: str) -> Response:
    return JSONResponse({"error": {"kind": "relay", "message": message}}, 503, HEADERS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--token-file", type=Path, required=True)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--name", action="append", default=[], help="a host name under which the proxy serves it")
    arguments = parser.parse_args()
    if not (token := arguments.token_file.read_text(encoding="utf-8-sig").strip()):
        parser.error("the token file is empty")
    relay = Relay(token)
    app = Starlette(
        routes=[
            WebSocketRoute("/publish", relay.publish),
            Route("/api/events", relay.events),
            Route("/api/{question}", relay.ask),
            Route("/", lambda request: FileResponse(PAGE / "index.html", headers=HEADERS)),
            Mount("/", StaticFiles(directory=PAGE)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost", *arguments.name])],
    )
    listener = socket.create_server(("127.0.0.1", arguments.port))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    config = uvicorn.Config(app, log_level="warning", ws_max_size=MAX_ANSWER_BYTES, timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main()
