"""The web application: the page's files, the questions, and a stream that says when to ask again."""

import hmac
import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path

from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from copair.dashboard.questions import ApiResponse, Questions, answer, error_response
from copair.dashboard.watcher import Watcher

PAGE = Path(__file__).with_name("page")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
NEEDS_TOKEN = (
    "This address lacks the dashboard's token, or has an old one. Open the whole address that `copair dashboard` "
    "printed, with its `?token=`. If you no longer have it, stop the dashboard and run `copair dashboard` again."
)
# Any port, so that a tunnel to another one works.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


def create_app(questions: Questions, watcher: Watcher, token: str) -> ASGIApp:
    def ask(request: Request) -> Response:
        params = {name: value for name, value in request.query_params.items() if name != "token"}
        return _response(answer(questions, request.path_params["question"], params))

    async def stream() -> AsyncIterator[str]:
        async with aclosing(watcher.versions()) as changes:
            async for versions in changes:
                yield json.dumps(versions)

    async def events(request: Request) -> Response:
        return EventSourceResponse(stream())

    routes = [
        Route("/api/events", events),
        Route("/api/{question}", ask),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    return _guarded(Starlette(routes=routes), token)


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    """Put the checks before every route. Only the page's scripts, styles and logo are served without the token.

    The token comes with each request. It is never a cookie, which the browser would send to every port of this host.
    """
    public = {f"/{path.relative_to(PAGE)}" for path in PAGE.rglob("*") if path.suffix in (".js", ".css", ".svg")}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        handler: ASGIApp
        if refusal := _refusal(scope["method"], Headers(scope=scope)):
            handler = _response(refusal)
        elif scope["path"] in public or _has_token(Request(scope), token):
            handler = app
        elif scope["path"].startswith("/api/"):
            handler = _response(error_response(403, "refused", NEEDS_TOKEN))
        else:
            handler = PlainTextResponse(f"{NEEDS_TOKEN}\n", 403)
        await handler(scope, receive, send_with_headers)

    return guarded


def _has_token(request: Request, token: str) -> bool:
    return hmac.compare_digest(request.query_params.get("token", "").encode(), token.encode())


def _refusal(method: str, headers: Headers) -> ApiResponse | None:
    """Return an error for a request that writes, or that comes from another site.

    Any site can send the user's browser to loopback, also under a name of its own that resolves there.
    """
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return error_response(403, "refused", "The dashboard answers only as 127.0.0.1 or localhost.")
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_followed_link = headers.get("sec-fetch-dest") == "document"
    if headers.get("origin") not in (None, f"http://{host}") or (from_elsewhere and not is_followed_link):
        return error_response(403, "refused", "The dashboard answers only its own page.")
    if method not in ("GET", "HEAD"):
        return error_response(405, "refused", "The dashboard is read-only. `copair todo` changes a board.")
    return None


def _response(given: ApiResponse) -> Response:
    return Response(given.body, given.status, media_type="application/json")
