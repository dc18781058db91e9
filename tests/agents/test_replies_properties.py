"""Every reply in the package has a schema that the agents' strict mode accepts."""

import pkgutil
from importlib import import_module

import pytest

import copair
from copair.agents.replies import Reply, schema


def descendants(kind):
    for subclass in kind.__subclasses__():
        yield subclass
        yield from descendants(subclass)


def all_replies():
    for module in pkgutil.walk_packages(copair.__path__, "copair."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    replies = {reply for reply in descendants(Reply) if reply.__module__.startswith("copair.")}
    return sorted(replies, key=full_name)


def full_name(kind):
    return f"{kind.__module__}.{kind.__name__}"


def nodes(node):
    """Yield a schema and every schema inside it."""
    yield node
    children = [*node.get("properties", {}).values(), *node.get("anyOf", [])]
    if "items" in node:
        children.append(node["items"])
    for child in children:
        yield from nodes(child)


REPLIES = all_replies()


def test_the_search_for_replies_goes_below_direct_subclasses():
    assert set(REPLIES) - set(Reply.__subclasses__())


@pytest.mark.parametrize("reply", REPLIES, ids=full_name)
def test_every_reply_schema_is_strict(reply):
    for node in nodes(schema(reply)):
        assert "$ref" not in node
        assert "default" not in node
        assert {"type", "anyOf"} & set(node)
        if node.get("type") == "object":
            assert node.get("additionalProperties") is False
            assert sorted(node["required"]) == sorted(node["properties"])
