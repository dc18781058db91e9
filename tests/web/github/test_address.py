import pytest

from copair.base.errors import Refused
from copair.web.github.address import Address, Remote, find

REMOTES = [
    Remote("origin", "git@github.com:me/shop.git"),
    Remote("upstream", "https://github.com/acme/shop"),
    Remote("work", "https://git.example.invalid/team/shop.git"),
]


@pytest.fixture(autouse=True)
def no_choice_in_the_environment(monkeypatch):
    monkeypatch.delenv("GH_HOST", raising=False)
    monkeypatch.delenv("GH_REPO", raising=False)


@pytest.mark.parametrize(
    "url",
    [
        "https://user:dummy@github.com/acme/shop.js.git/",
        "git@github.com:acme/shop.js.git",
        "ssh://git@ssh.github.com:443/acme/shop.js",
        "git@github.com-work:acme/shop.js",
        "gh:acme/shop.js",
    ],
)
def test_a_remote_may_be_spelled_in_any_way(url):
    assert find("7", [Remote("any", url)])[0] == Address("github.com", "acme/shop.js", 7)


def test_a_number_belongs_to_the_repository_that_gh_would_choose(monkeypatch):
    assert find("#7", REMOTES)[1].name == "upstream"
    assert find("7", [*REMOTES, Remote("chosen", "gh:other/shop", is_default=True)])[1].name == "chosen"
    monkeypatch.setenv("GH_REPO", "me/shop")
    assert find("7", REMOTES)[1].name == "origin"


def test_a_url_names_its_own_host():
    address, _ = find("https://git.example.invalid/Team/shop/pull/7#top", REMOTES)
    assert address == Address("git.example.invalid", "team/shop", 7)


@pytest.mark.parametrize("text", ["", "0", "-1", "7/../8", "https://elsewhere.invalid/acme/shop/pull/7"])
def test_anything_else_is_refused(text):
    with pytest.raises(Refused):
        find(text, REMOTES)


@pytest.mark.parametrize("url", ["/srv/acme/shop", "mirrors/acme/shop", "https://git.example.invalid/team/shop"])
def test_a_number_needs_a_remote_on_github(url):
    with pytest.raises(Refused, match="No remote"):
        find("7", [Remote("origin", url)])
