"""Gives a workspace a `.git` of its own: the user's history, branches and tags, but no remote and no credential."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from copair.base import folders
from copair.base.environment import git_environment
from copair.base.process.command import run
from copair.base.project import Project
from copair.git import fetched
from copair.git.settings import Settings, parse_settings, quoted
from copair.git.store import GIT_OVERRIDES
from copair.workspace.repository import user_git

_ALTERNATES = ".git/objects/info/alternates"
_CARRIED_SETTINGS = re.compile(
    r"user\.(name|email)|core\.(autocrlf|eol|filemode|ignorecase|precomposeunicode|symlinks)|extensions\.objectformat"
    r"|init\.defaultbranch|filter\.lfs\..*|submodule\..*\.active"
)
_OWN_SETTINGS = [
    ("core.repositoryformatversion", "1"),
    # With these, the user's index is valid for copies of their files, which need not be hashed again.
    ("core.checkStat", "minimal"),
    ("core.trustctime", "false"),
    ("core.untrackedCache", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
]


def settings_of(project: Project) -> Settings:
    """Return git's settings as they resolve in the user's repository, where an includeIf may choose who they are."""
    return parse_settings(os.fsdecode(user_git(project, "config", "--list", "-z")))


def recreate(
    folder: Path,
    project: Project,
    head: tuple[str | None, str | None] | None,
    lfs_storage: Path,
    store_folder: Path | None = None,
) -> list[Path]:
    """Write `folder/.git` afresh, and return the folders from which it borrows objects.

    `head` is the commit and the branch to be on. None stands for those of `project`. The commit may be one that was
    fetched into the store in `store_folder`.
    """
    assert project.git_dir and project.common_dir
    git_dir, settings = folder / ".git", settings_of(project)
    folders.delete(git_dir)
    for name in ("objects/info", "refs/heads", "refs/tags", "info"):
        (git_dir / name).mkdir(parents=True)
    borrow_objects(folder, project)
    kept = [(key, value) for key, value in settings if _CARRIED_SETTINGS.fullmatch(key)]
    # git 2.39 calls a submodule uninitialised unless it has an address. The real one may hold a token.
    kept += [(key, "./") for key, _ in settings if re.fullmatch(r"submodule\..*\.url", key)]
    add_settings(git_dir, [*_OWN_SETTINGS, *kept, ("lfs.storage", str(lfs_storage))])
    _copy_rules(project.common_dir, git_dir, dict(settings))
    if store_folder:
        fetched.copy_to(store_folder, git_dir)
    for index in (project.git_dir / "index", *project.git_dir.glob("sharedindex.*")):
        if index.exists():
            shutil.copy2(index, git_dir)
    users_commit, users_branch = _copy_references(project, git_dir)
    commit, branch = head or (users_commit, users_branch)
    if branch and commit:
        reference = git_dir / "refs/heads" / branch
        reference.parent.mkdir(parents=True, exist_ok=True)
        reference.write_text(f"{commit}\n")
    head_text = f"ref: refs/heads/{branch}\n" if branch else f"{commit}\n"
    (git_dir / "HEAD").write_bytes(os.fsencode(head_text))
    if commit != users_commit:  # the index that was copied is for the user's commit
        if commit:
            own_git(folder, "read-tree", "--reset", "-i", commit)
        else:
            own_git(folder, "read-tree", "--empty")
    return _object_folders(project.common_dir / "objects")


def borrow_objects(folder: Path, project: Project) -> None:
    assert project.common_dir
    (folder / _ALTERNATES).write_bytes(bytes(project.common_dir / "objects") + b"\n")


def has_lost_its_objects(folder: Path) -> bool:
    """Tell whether `folder/.git` borrows from a place that no longer exists. One behind a link is left alone."""
    file = folder / _ALTERNATES
    return folders.is_plain_file(file) and not Path(os.fsdecode(file.read_bytes().strip())).is_dir()


def own_git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    """Run git on a workspace's own `.git`. Only for one that no model's code has had a chance to change."""
    return run(["git", *args], cwd=folder, env=git_environment(GIT_OVERRIDES), stdin=stdin)


def add_settings(git_dir: Path, settings: Iterable[tuple[str, str]]) -> None:
    with (git_dir / "config").open("a", encoding="utf-8", errors="surrogateescape") as config:
        config.writelines(config_line(key, value) for key, value in settings)


def ignore(folder: Path, paths: Iterable[str]) -> None:
    """Have a workspace's own git ignore these paths."""
    with (folder / ".git/info/exclude").open("ab") as exclude:
        exclude.writelines(os.fsencode("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)) for path in paths)


def config_line(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    if subsection:
        section += f" {quoted(subsection)}"
    return f"[{section}]\n{name} = {quoted(value)}\n"


def _copy_rules(common_dir: Path, git_dir: Path, settings: dict[str, str]) -> None:
    """Copy the ignore rules and attributes that are not in the tree, the user's global ones included."""
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    sources = {
        "info/exclude": settings.get("core.excludesfile", config_home / "git/ignore"),
        "info/attributes": settings.get("core.attributesfile", config_home / "git/attributes"),
    }
    for name, global_file in sources.items():
        found = [path for path in (Path(global_file).expanduser(), common_dir / name) if folders.is_file(path)]
        (git_dir / name).write_bytes(b"\n".join(path.read_bytes() for path in found))
    if (common_dir / "shallow").exists():
        shutil.copy(common_dir / "shallow", git_dir)


def _copy_references(project: Project, git_dir: Path) -> tuple[str | None, str | None]:
    """Copy the branches and tags, and return the commit and the branch that the user is on."""
    listing = user_git(
        project, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
    ).splitlines()
    (git_dir / "packed-refs").write_bytes(b"".join(line[1:] + b"\n" for line in listing))
    for line in listing:
        if line.startswith(b"*"):
            commit, _, reference = os.fsdecode(line[1:]).partition(" ")
            return commit, reference.removeprefix("refs/heads/")
    if branch := os.fsdecode(user_git(project, "branch", "--show-current")).strip():
        return None, branch
    return user_git(project, "rev-parse", "HEAD").decode().strip(), None


def _object_folders(objects: Path) -> list[Path]:
    alternates = objects / "info/alternates"
    if not alternates.exists():
        return [objects]
    lines = os.fsdecode(alternates.read_bytes()).splitlines()
    return [objects, *((objects / line).resolve() for line in lines if line and not line.startswith("#"))]
