"""Structured replies: the schema that an agent is given, and the check that it kept to it."""

from typing import Any, TypeVar

import msgspec

from copair.agents.turn import Json
from copair.base.errors import Failure

T = TypeVar("T")
MAX_REPLY_CHARACTERS = 1_000_000


class Reply(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """The base of every reply. A field's default is only for replies that were stored before it was added."""


def schema(kind: type) -> Json:
    """Return a reply's JSON schema in the form that both agents accept.

    That form has an object at the root, no references, no defaults, and a type beside each enum.
    """
    root = msgspec.json.schema(kind)
    definitions = root.pop("$defs")

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(definitions[node["$ref"].rpartition("/")[2]])
        if "properties" in node:  # strict mode wants every field required
            fields = {name: inlined(field) for name, field in node["properties"].items()}
            return {**node, "properties": fields, "required": list(fields)}
        keywords = {key: inlined(value) for key, value in node.items() if key != "default"}
        if "enum" in keywords:
            return {"type": "string", **keywords}
        return keywords

    return dict(inlined(root))


def parse(text: str, kind: type[T]) -> T:
    """Decode a reply, or fail as `bad_reply`. A model without strict mode may put it in a code block."""
    if len(text) > MAX_REPLY_CHARACTERS:
        raise Failure("bad_reply", f"The reply is over {MAX_REPLY_CHARACTERS:,} characters, which is the limit.")
    body = text.strip().removeprefix("```json").strip("`")
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise Failure("bad_reply", f"The reply does not fit its schema: {error}.") from error
