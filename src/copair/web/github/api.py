"""Calls GitHub with `gh api`, using only the options that gh 2.23 has."""

import itertools
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec

from copair.base.errors import Failure
from copair.base.process.command import CommandFailed, run
from copair.base.secrets import mask
from copair.base.text import duration, one_line

T = TypeVar("T")

PAGE_SIZE = 100
MAX_WAITS = 3
MAX_WAIT_SECONDS = 90
_SECONDS_IF_UNTOLD = 60
_TIMEOUT_SECONDS = 120
_SIGNED_OUT_STATUS = 4
# With these, gh would colour its output or add to it.
_OUTPUT_VARIABLES = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")


class Rejected(Failure):
    """GitHub has answered with an error."""

    def __init__(self, status: int, said: str) -> None:
        self.status = status
        self.said = said
        super().__init__("command", f"GitHub answered {status}: {said}.")

    @property
    def is_denial(self) -> bool:
        """Whether the token may lack a permission. GitHub answers 404 for what a token may not see."""
        return self.status in (403, 404)


class _Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: Any

    @property
    def problem(self) -> str | None:
        """What GitHub says went wrong. GraphQL says so under status 200."""
        fields = self.body if isinstance(self.body, dict) else {}
        errors = fields.get("errors") or []
        if self.status < 300 and not errors:
            return None
        details = [error.get("message") if isinstance(error, dict) else error for error in errors]
        said = "; ".join(str(text) for text in (fields.get("message"), *details) if text)
        return one_line(mask(said), 500).rstrip(".") or "no reason was given"

    @property
    def seconds_to_wait(self) -> float | None:
        """How long a rate limit lasts, or None if this is not one."""
        if self.status >= 500 or not re.search("(?i)rate limit|submitted too quickly", self.problem or ""):
            return None
        if self.headers.get("retry-after", "").isdigit():
            return int(self.headers["retry-after"])
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            return max(int(reset) - time.time(), 1)
        return _SECONDS_IF_UNTOLD


@dataclass
class Api:
    host: str
    tell: Callable[[str], None]
    """Tells the user of a wait."""
    locks: Sequence[BinaryIO] = ()
    """gh holds these too, since its request goes on if copair is killed."""

    def call(self, method: str, path: str, reply: type[T], body: object = None) -> T:
        return _converted(self._request(method, path, body).body, reply)

    def pages(self, path: str, page_type: type[list[T]]) -> list[T]:
        """Return the items of all pages of a list."""
        items = []
        for number in itertools.count(1):
            response = self._request("GET", f"{path}?per_page={PAGE_SIZE}&page={number}", body=None)
            items += _converted(response.body, page_type)
            if 'rel="next"' not in response.headers.get("link", ""):
                break
        return items

    def graphql(self, query: str, reply: type[T], *path: str, **variables: object) -> T:
        """Return the part of a query's data that `path` leads to."""
        data = self.call("POST", "graphql", dict[str, Any], {"query": query, "variables": variables})
        for name in ("data", *path):
            data = data.get(name) or {}
        return _converted(data, reply)

    def _request(self, method: str, path: str, body: object) -> _Response:
        """Send a request. It is sent again only after a rate limit, under which GitHub has done nothing."""
        response = self._send(method, path, body)
        waits = 0
        while (seconds := response.seconds_to_wait) is not None:
            if seconds > MAX_WAIT_SECONDS or waits == MAX_WAITS:
                cause = f"GitHub's rate limit is reached. Try again in {duration(seconds)}."
                raise Failure("usage_limit", cause, resets_at=time.time() + seconds)
            self.tell(f"Waiting {duration(seconds)} for GitHub's rate limit.")
            time.sleep(seconds)
            waits += 1
            response = self._send(method, path, body)
        if response.status == 401:
            raise self._signed_out()
        if response.problem:
            raise Rejected(response.status, response.problem)
        return response

    def _send(self, method: str, path: str, body: object) -> _Response:
        command = ["gh", "api", "--hostname", self.host, "--include", "--method", method, path]
        stdin = b""
        if body is not None:
            command += ["--input", "-"]
            stdin = msgspec.json.encode(body)
        try:
            output = run(command, env=_environment(), stdin=stdin, timeout=_TIMEOUT_SECONDS, inherited=self.locks)
        except CommandFailed as error:
            if error.status == _SIGNED_OUT_STATUS:
                raise self._signed_out() from error
            if not error.stdout.startswith(b"HTTP/"):
                raise Failure("command", f"gh could not reach {self.host}: {one_line(mask(error.said))}") from error
            output = error.stdout
        except Failure as failure:
            if failure.kind != "not_installed":
                raise
            advice = "Pull requests need it: install GitHub's CLI, and run `gh auth login`."
            raise Failure("not_installed", f"{failure.cause} {advice}") from failure
        return _parsed(output.decode(errors="replace"))

    def _signed_out(self) -> Failure:
        return Failure("signed_out", f"gh is not signed in to {self.host}. Run `gh auth login`, or set GH_TOKEN.")


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _OUTPUT_VARIABLES}
    return kept | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


def _parsed(output: str) -> _Response:
    head, _, text = output.replace("\r\n", "\n").partition("\n\n")
    status = re.match(r"HTTP/\S+ (\d+)", head)
    if not status:
        raise Failure("command", f"`gh api` printed no HTTP response: {one_line(mask(output), 200)}")
    headers = {name.lower(): value for name, value in re.findall(r"(?m)^([\w-]+): (.*)$", head)}
    try:
        body = msgspec.json.decode(text)
    except msgspec.DecodeError:  # there is none, or it is a gateway's page
        body = None
    return _Response(int(status[1]), headers, body)


def _converted(body: object, reply: type[T]) -> T:
    try:
        return msgspec.convert(body, reply)
    except msgspec.ValidationError as error:
        raise Failure("command", f"GitHub's answer is not what copair expects: {error}.") from error
