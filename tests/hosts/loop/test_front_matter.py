"""A law's front matter, as people type it."""

import pytest

from copair.base import front_matter
from copair.base.errors import Refused
from copair.hosts.loop import law as laws
from tests.hosts.loop.helpers import LAW, OWNER, start

CLEAN = "---\ncompletion_promise: ALL DONE\nmax_iterations: 5\nareas: a,b\n---\nTHE_LAW\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("5", "5 #cap").replace("a,b", "a,b #mine").replace("ALL DONE", '"ALL DONE" # or "x"'),
        CLEAN.replace("a,b", "[a, # first\n b\n]"),
        CLEAN.replace("\nmax", "\n  max").replace("\nareas", "\n\tareas").replace("\ncomp", "\n comp"),
        f"# mine\n<!-- keep\nit -->\n{CLEAN}",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ALL DONE", ">-\n  ALL\n  DONE").replace("a,b", "|\n  a\n  b\nother:\n  key: value"),
    ],
)
def test_loosely_typed_front_matter_is_understood(tmp_path, text):
    (path := tmp_path / "work-loop.local.md").write_bytes(text.encode())
    found = laws.read(path)
    assert (found.promise, found.max_iterations, found.areas, found.text) == ("ALL DONE", 5, ["a", "b"], "THE_LAW")


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("THE LAW", "no closing `---`"),
        ("THE LAW\n---\nMore.", "closing `---` may be missing"),
        ("loop:\n  board: x\n---\nText.", "indented under loop"),
        ("max_iterations: many\n---\nText.", "whole number"),
    ],
)
def test_a_mistake_in_front_matter_is_named_and_frees_no_session(world, front, cause):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front")
    world.write(LAW, f"---\nsession: owner\nareas: back\n{front}\n")
    assert cause in start(world).err
    assert world.todo("next", **OWNER).json["task"] is None


@pytest.mark.parametrize("opening", ["--", "----", "\u2014"])
def test_a_mistyped_opening_does_not_drop_the_front_matter(tmp_path, opening):
    (path := tmp_path / "work-loop.local.md").write_bytes(f"{opening}\nsession: s\nareas: a\n---\nText.".encode())
    with pytest.raises(Refused, match="first line"):
        laws.read(path)
    assert laws.areas_if_bound(path, ["s"]) == ["a"]


@pytest.mark.parametrize(
    "typed",
    [
        '"ALL DONE:\n  #1 is green"',
        "'ALL\n  DONE: #1\n  is green' # why",
        '"ALL\nDONE: #1 is green"',
        '\n  "ALL DONE: #1\n  is green"',
        "\u201cALL DONE: #1\r\n is green\u201d",
    ],
)
def test_a_quoted_promise_may_be_wrapped_over_lines(typed):
    parsed = front_matter.split(f'---\ncompletion_promise: {typed}\nareas: "a"\n---\nTHE_LAW\n', laws.KEYS)
    assert parsed.fields == {"completion_promise": ["ALL DONE: #1 is green"], "areas": ["a"]}
