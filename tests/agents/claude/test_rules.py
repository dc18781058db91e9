"""The tools and permission rules that each fence gives Claude Code."""

from pathlib import Path

import pytest

from copair.agents.claude import rules
from copair.agents.turn import Fence
from copair.config.model import ExtraPermissions

READ = ["Read", "Grep", "Glob"]
WEB = ["WebFetch", "WebSearch"]


def fence(kind, **permissions):
    return Fence(kind, Path("/project"), [], ExtraPermissions(**permissions))


@pytest.mark.parametrize(
    ("kind", "permissions", "tools", "allowed"),
    [
        ("read", {}, READ, []),
        ("write", {}, [*READ, "Edit", "Write"], ["Edit(./**)"]),
        ("web", {}, WEB, WEB),
        ("read", {"network": True}, [*READ, *WEB], WEB),
        ("read", {"web_domains": ["example.org"]}, [*READ, "WebFetch"], ["WebFetch(domain:example.org)"]),
        ("read", {"allow": ["make"]}, READ, []),
    ],
)
def test_a_fence_offers_and_allows_only_what_it_is_for(kind, permissions, tools, allowed):
    assert rules.tools(fence(kind, **permissions)) == tools
    assert rules.allowed(fence(kind, **permissions), servers=[]) == allowed


def test_a_writer_is_denied_secrets_git_and_protected_paths():
    writer = Fence(
        "write", Path("/project"), [], ExtraPermissions(), deny_read=["/project/.env"], deny_write=["/project/a(1),b"]
    )
    assert rules.denied(writer) == ["Read(//project/.env)", "Read(//project/.git/**)", "Edit(//project/a?1??b)"]


def test_secret_files_are_denied_in_an_added_folder():
    assert "Read(//library/**/.env)" in rules.denied(fence("read", add_dirs=["/library"]))
