"""What the write fence hides: secret files, credential folders, copair's records and, from a worktree, the checkout."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from copair.agents import commands, roster
from copair.config.model import AGENTS, AgentName
from copair.process.command import run
from copair.project import SHARED_FOLDER, Project, cache_home, config_home, git_environment, state_home
from copair.secrets import CREDENTIAL_PATHS, is_secret_file


def hidden_paths(
    project: Project, folder: Path, dependencies: list[str], added: list[str], sandbox: AgentName
) -> list[str]:
    """`folder` is where the writer works."""
    home = Path.home()
    # A virtual environment is of use only whole.
    installed = [path.parent if (path.parent / "pyvenv.cfg").exists() else path for path in map(Path, dependencies)]
    needed = [*installed, *map(Path, added), *commands.own_programs(sandbox)]
    neighbours = _matching(project.main_root.parent, "*/.env*")
    paths = [
        *(Path(file).expanduser() for file in [os.environ.get("COPAIR_JEV_KEY_FILE")] if file),
        *(home / name for name in CREDENTIAL_PATHS),
        *(path for path in home.iterdir() if is_secret_file(path.name)),
        *(state_home(), cache_home(), config_home(), project.main_root / SHARED_FOLDER),
        *(path for name in AGENTS for path in _all_but(roster.agent(name).home(), needed)),
        *(path for root in {folder, *checkouts(project)} for path in _secret_files(root)),
        *(path for path in neighbours if path.is_file() and is_secret_file(path.name)),
        # Else a project that is installed in editable mode would have its checks pass on the user's code.
        *(path for root in checkouts(project) if folder != project.root for path in _all_but(root, needed)),
    ]
    existing = {path.resolve() for path in paths if path.exists() and not _is_ordinary_link(path)}
    outermost = [path for path in existing if path.is_relative_to(folder) or existing.isdisjoint(path.parents)]
    return sorted(map(str, outermost))


def guarded_paths(project: Project, folder: Path) -> list[str]:
    """In the user's checkout, what git does not track and the user will soon run without a look."""
    if folder != project.root:
        return []
    hooks = run(
        ["git", "rev-parse", "--path-format=absolute", "--git-path", "hooks"], cwd=folder, env=git_environment()
    )
    environments = [config.parent for config in _matching(folder, "*/pyvenv.cfg", "*/*/pyvenv.cfg")]
    paths = [
        Path(os.fsdecode(hooks).rstrip("\n")),
        folder / "node_modules/.bin",
        *(env / name for env in environments for name in ("bin", "lib")),
    ]
    inside = {path.resolve() for path in paths if path.exists()} - {folder}
    return sorted(
        str(path) for path in inside if path.is_relative_to(folder) and not path.is_relative_to(folder / ".git")
    )


def checkouts(project: Project) -> set[Path]:
    """All of the repository's own worktrees."""
    pointers = project.common_dir.glob("worktrees/*/gitdir") if project.common_dir else ()
    linked = [(pointer.parent / os.fsdecode(pointer.read_bytes().strip())).parent.resolve() for pointer in pointers]
    return {project.root, project.main_root, *linked}


def _matching(folder: Path, *patterns: str) -> list[Path]:
    """Path.glob raises if a folder goes away meanwhile, as Claude Code's locks in the home folder do."""
    found = (glob.glob(pattern, root_dir=folder, include_hidden=True) for pattern in patterns)  # noqa: PTH207
    return [folder / name for names in found for name in names]


def _is_ordinary_link(path: Path) -> bool:
    """To hide a link is to hide its target, which for a link in the checkout could be anything, even /usr."""
    return path.is_symlink() and path.parent != Path.home() and not is_secret_file(path.name)


def _all_but(folder: Path, needed: list[Path]) -> Iterator[Path]:
    """Codex cannot reopen a path inside a hidden one, so what lies around it is hidden piece by piece."""
    if not any(path.is_relative_to(folder) for path in needed):
        yield folder
    elif folder not in needed and folder.is_dir():
        for child in folder.iterdir():
            yield from _all_but(child, needed)


def _secret_files(root: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(root):
        # Dependencies ship certificates and test keys that they need, and a user's secrets are not kept there.
        folders[:] = [] if "pyvenv.cfg" in files else [name for name in folders if name not in (".git", "node_modules")]
        yield from (Path(parent, name) for name in files if is_secret_file(f"{parent}/{name}"))
