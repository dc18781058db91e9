"""Works out which pull request a number or a URL means, from the project's remotes."""

import os
import re
from typing import NamedTuple

from msgspec import Struct

from copair.base.errors import Refused

PUBLIC_HOST = "github.com"
_USUAL_REMOTES = ("upstream", "github", "origin")
_REPOSITORY = r"(?P<repository>\w[\w.-]*/(?!\.\.?(?:/|$))[\w.-]+?)"
_HOST = r"(?P<scheme>(?:https?|ssh|git)://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?(scheme)(?::\d+)?/|:/?)"
_REMOTE_URL = rf"(?a){_HOST}{_REPOSITORY}(?:\.git)?/?"
_PULL_URL = rf"(?a)https?://(?:www\.)?(?P<host>\w[\w.-]*)/{_REPOSITORY}/pull/(?P<number>[1-9]\d*)(?:[/?#].*)?"


class Address(Struct, frozen=True):
    host: str
    repository: str
    """As in `owner/name`."""
    number: int

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.repository}/pull/{self.number}"

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class Remote(NamedTuple):
    name: str
    url: str
    is_default: bool = False
    """Whether `gh repo set-default` has chosen it."""


def find(text: str, remotes: list[Remote]) -> tuple[Address, Remote]:
    """Return the pull request that the user has named, and the remote from which to fetch it."""
    default_host = os.environ.get("GH_HOST", "").lower() or PUBLIC_HOST
    if url := re.fullmatch(_PULL_URL, text):
        host, wanted, number = url["host"].lower(), url["repository"], int(url["number"])
    elif re.fullmatch(r"#?[1-9][0-9]*", text):
        host, wanted, number = default_host, os.environ.get("GH_REPO", ""), int(text.lstrip("#"))
    else:
        raise Refused(f"--pr takes the number or the URL of a pull request, not {text!r}.")
    for remote in sorted(remotes, key=_preference):
        parts = re.fullmatch(_REMOTE_URL, remote.url)
        if not parts or _real_host(parts["host"].lower(), default_host) != host:
            continue
        repository = parts["repository"]
        if wanted.lower() in ("", repository.lower(), f"{host}/{repository}".lower()):
            return Address(host, repository, number), remote
    if wanted:
        raise Refused(f"{wanted} on {host} is not a remote of this repository. Add it with `git remote add`.")
    raise Refused(f"No remote of this repository is on {host}. For another host, give the pull request's URL.")


def _preference(remote: Remote) -> tuple[bool, int]:
    """Order remotes as gh does."""
    return not remote.is_default, (*_USUAL_REMOTES, remote.name).index(remote.name)


def _real_host(host: str, default_host: str) -> str:
    """Return the host behind a name such as `github.com-work`, which people give ssh for a second account."""
    is_alias = "." not in host or host.startswith(f"{default_host}-")
    if is_alias or host == f"ssh.{default_host}":
        return default_host
    return host
