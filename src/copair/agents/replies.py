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
    """In the form that both agents accept: an object at the root, no references, and a type beside each enum."""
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
        node = {key: value for key, value in node.items() if key != "default"}
        return {**({"type": "string"} if "enum" in node else {}), **{key: inlined(node[key]) for key in node}}

    return dict(inlined(root))


def parse(text: str, kind: type[T]) -> T:
    """A model without strict mode often puts its JSON in a code block, which does no harm."""
    if len(text) > MAX_REPLY_CHARACTERS:
        raise Failure("bad_reply", f"The reply is over {MAX_REPLY_CHARACTERS:,} characters, which is the limit.")
    body = text.strip().removeprefix("```json").strip("`")
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise Failure("bad_reply", f"The reply does not fit its schema: {error}.") from error
