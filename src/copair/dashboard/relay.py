"""Publishes the boards to a relay over one outbound connection. docs/dashboard.md has the protocol."""

import asyncio
import re
from collections.abc import Callable, Collection
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from copair.base.errors import Refused
from copair.base.text import decode
from copair.dashboard.questions import Questions, answer, error_response
from copair.dashboard.watcher import Watcher

PROTOCOL = 1
MAX_QUESTION_BYTES = 65_536
MAX_TOKEN_BYTES = 4096
SECONDS_BEFORE_RETRYING = (0.5, 1, 2, 5, 15, 30)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Relay(NamedTuple):
    address: str
    token: str
    is_local: bool


class _RelayQuestion(msgspec.Struct):
    type: Literal["ask"]
    id: int | str
    question: str
    params: dict[str, object] = {}


class _ConnectWithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Refuse a redirect, since the token and the board are only for the address that the user named."""
        return exc


def relay_at(address: str, token_file: Path) -> Relay:
    try:
        uri = parse_uri(address)
    except (InvalidURI, ValueError) as error:
        raise Refused("--publish takes an address such as wss://relay.example/publish.") from error
    if uri.user_info:
        raise Refused("The relay's address must hold no password. The token goes in --publish-token-file.")
    if not uri.secure and uri.host not in _LOOPBACK:
        raise Refused("ws:// would send the token and the board in the clear. Use wss://.")
    with token_file.open("rb") as file:
        data = file.read(MAX_TOKEN_BYTES + 1)
    token = decode(data).strip()
    if len(data) > MAX_TOKEN_BYTES or not re.fullmatch(r"[!-~]+", token):
        raise Refused(f"{token_file} must hold one token: up to {MAX_TOKEN_BYTES:,} ASCII characters, with no spaces.")
    return Relay(address, token, uri.host in _LOOPBACK)


async def publish(
    relay: Relay, questions: Questions, watcher: Watcher, boards: Collection[str], tell: Callable[[str], None]
) -> None:
    failures = 0
    last_message = ""
    while True:
        try:
            async with _ConnectWithoutRedirects(
                relay.address,
                additional_headers={"Authorization": f"Bearer {relay.token}"},
                max_size=MAX_QUESTION_BYTES,
                proxy=None if relay.is_local else True,
            ) as connection:
                await _send(connection, type="hello", protocol=PROTOCOL)
                last_message = f"Publishing to {relay.address}."
                tell(last_message)
                failures = 0
                reason = "it closed the connection"
                announcing = asyncio.create_task(_announce_changes(connection, watcher, boards))
                try:
                    await _answer_questions(connection, questions)
                finally:
                    announcing.cancel()
                    await connection.close()  # else Ctrl+C would reach the relay as an internal error
        except (OSError, WebSocketException, ImportError) as error:  # a SOCKS proxy needs one more package
            reason = str(error) or type(error).__name__
        message = f"Not publishing to {relay.address}: {reason}. Trying again."
        if message != last_message:
            last_message = message
            tell(message)
        await asyncio.sleep(SECONDS_BEFORE_RETRYING[min(failures, len(SECONDS_BEFORE_RETRYING) - 1)])
        failures += 1


async def _announce_changes(connection: ClientConnection, watcher: Watcher, boards: Collection[str]) -> None:
    """Tell the relay when a board changes. Nothing about jobs leaves this machine."""
    announced: dict[str, str] = {}
    with suppress(ConnectionClosed):
        async with aclosing(watcher.versions()) as changes:
            async for versions in changes:
                of_boards = {name: versions[name] for name in boards if name in versions}
                if of_boards != announced:
                    announced = of_boards
                    await _send(connection, type="changed", versions=announced)


async def _answer_questions(connection: ClientConnection, questions: Questions) -> None:
    """Answer the relay's questions one at a time, so that it cannot use more than one core."""
    async for message in connection:
        try:
            ask = msgspec.json.decode(message, type=_RelayQuestion)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            ask_id = None
            given = error_response(400, "refused", f"{error}.")
        else:
            ask_id = ask.id
            given = await asyncio.to_thread(answer, questions, ask.question, ask.params)
        await _send(connection, type="answer", id=ask_id, status=given.status, body=msgspec.Raw(given.body))


async def _send(connection: ClientConnection, **message: object) -> None:
    await connection.send(msgspec.json.encode(message), text=True)
