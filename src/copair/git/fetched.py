"""Fetches commits into a job's store, so that the user's refs, objects and configuration stay as they are."""

import shutil
from pathlib import Path

from copair.base.errors import Failure
from copair.base.process.command import CommandFailed
from copair.base.project import Project
from copair.base.secrets import mask
from copair.git.settings import as_only_configuration, settings_matching
from copair.git.store import GIT_OVERRIDES, Store, init_bare

_REPOSITORY = "fetched"
_CONNECTION_SETTINGS = r"^(credential|http|url|ssh|protocol)\.|^core\.(sshcommand|askpass|gitproxy)$"


def fetch(store: Store, url: str, commits: list[str], *, depth: int, credential_helper: str) -> Store:
    """Fetch commits with the user's own settings, and return a view of the store in which to read their history.

    What a shallow or partial clone has cannot be built on, so there all their files are fetched, `depth` commits deep.
    `credential_helper` is asked after those of the user.
    """
    assert store.project.common_dir
    git_dir = store.folder / _REPOSITORY
    init_bare(git_dir)
    view = Store(Project(store.root, git_dir, git_dir), store.folder)
    settings = [
        *settings_matching(store, _CONNECTION_SETTINGS),
        *GIT_OVERRIDES.items(),
        ("credential.helper", credential_helper),
        ("remote.source.url", url),  # it may hold a token, which a command line would show
        ("fetch.unpackLimit", "1"),
    ]
    options = ["--quiet", "--no-tags", "--no-recurse-submodules"]
    if store.is_partial_clone or (store.project.common_dir / "shallow").exists():
        settings.append(("core.alternateRefsCommand", "true"))
        options.append(f"--depth={depth}")
    try:
        # With the user's files read as well, a header would be set twice, and so sent twice.
        view.git("fetch", *options, "source", *commits, env=as_only_configuration(settings))
    except CommandFailed as error:
        cause = f"git could not fetch the commits: {mask(error.said)}"
        raise Failure("command", f"{cause}\nCheck that `git fetch` works here without a prompt.") from error
    return view


def copy_to(store_folder: Path, git_dir: Path) -> None:
    """Give a workspace's repository what was fetched into a store, if anything was."""
    repository = store_folder / _REPOSITORY
    if not repository.exists():
        return
    shutil.copytree(store_folder / "objects/pack", git_dir / "objects/pack")
    if (repository / "shallow").exists():
        with (git_dir / "shallow").open("ab") as shallow:
            shallow.write((repository / "shallow").read_bytes())
