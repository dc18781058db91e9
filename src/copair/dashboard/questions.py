"""The read-only questions, by name. The page asks them over HTTP, and a relay over its connection."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from copair.base.crashes import as_failure
from copair.base.errors import Failure

MAX_PAGE_SIZE = 200
_Text = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]


class QueryParams(Struct, frozen=True, forbid_unknown_fields=True):
    board: _Text = ""
    id: _Text = ""
    q: Annotated[str, Meta(max_length=200, pattern=r"^[^\x00]*$")] = ""
    group: _Text = ""
    status: _Text = ""
    severity: _Text = ""
    area: _Text = ""
    phase: _Text = ""
    table: _Text = ""
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE_SIZE)] = 50


class ApiResponse(NamedTuple):
    status: int
    """As in HTTP."""
    body: bytes


class NotFound(Failure):
    def __init__(self, kind: str, name: str, choices: Sequence[str] = ()) -> None:
        advice = f" There are: {', '.join(choices)}." if choices else ""
        super().__init__("refused", f"There is no {kind} {name!r}.{advice}")


Questions = Mapping[str, Callable[[QueryParams], object]]


def answer(questions: Questions, name: str, given: Mapping[str, object]) -> ApiResponse:
    try:
        params = msgspec.convert(given, QueryParams, strict=False)
    except msgspec.ValidationError as error:
        return error_response(400, "refused", f"{error}.")
    try:
        if name not in questions:
            raise NotFound("question", name, list(questions))
        return ApiResponse(200, msgspec.json.encode(questions[name](params)))
    except Exception as error:
        failure = as_failure(error)
        return error_response(404 if isinstance(error, NotFound) else 503, failure.kind, failure.message)


def error_response(status: int, kind: str, message: str) -> ApiResponse:
    return ApiResponse(status, msgspec.json.encode({"error": {"kind": kind, "message": message}}))
