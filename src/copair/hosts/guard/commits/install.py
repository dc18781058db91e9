"""Connects a project's git hooks to copair, wherever they are kept, and disconnects them."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from copair.base import records
from copair.base.errors import Refused
from copair.base.homes import private_folder, state_home
from copair.base.process.command import CommandFailed
from copair.base.project import Project
from copair.hosts.guard.commits import hook_files, queue
from copair.workspace.repository import hooks_folder, user_git

HOOKS = ("post-commit", "post-applypatch")  # `git am` runs only the second
_RECORD = "guard-hooks.json"


class _Installed(Struct, frozen=True):
    files: list[tuple[Path, str]] = []
    """Each file that has copair's command for this project's sake, with the name of its hook."""
    made_folders: list[Path] = []
    format: int = 1


class _Place(NamedTuple):
    """Where the command for one hook of one worktree belongs."""

    file: Path
    hook: str
    folder: Path
    """The folder whose hooks git runs."""

    @property
    def must_be_moved(self) -> bool:
        return hook_files.must_be_moved(self.file, is_run_by_git=self.file == self.folder / self.hook)


def install(project: Project) -> list[str]:
    """Add copair's command to the hooks of every worktree. Return what the user must be told."""
    places = _all_places(project)
    missing = [place for place in places if not hook_files.has_command(place.file, place.hook)]
    for place in missing:
        _refuse_if_unfit(place)
    before = _installed(project)
    shared = _used_by_other_projects(project)
    files = [(place.file, place.hook) for place in places if place in missing or place.file in shared]
    new_folders = [place.file.parent for place in missing if not place.file.parent.exists()]
    record = _Installed(sorted({*before.files, *files}), sorted({*before.made_folders, *new_folders}))
    records.write(private_folder(project.state) / _RECORD, record)  # first, so that `guard off` can undo half a job
    _write_script(project)
    queue.folder(project).mkdir(parents=True, exist_ok=True)
    user_git(project, "config", "--local", hook_files.SETTING, str(_script(project)))
    return list(dict.fromkeys(filter(None, (_add(project, place) for place in missing))))


def uninstall(project: Project) -> list[str]:
    """Undo `install`, except in a hook that another project still uses. Return what the user must be told."""
    if not project.git_dir or not (_setting(project) or (project.state / _RECORD).exists()):
        return []
    installed = _installed(project)
    # The project may have been moved or copied. A line that came with a tracked file is not copair's to remove.
    unrecorded = [(place.file, place.hook) for place in _all_places(project) if not _is_tracked(place.file)]
    shared, notices = _used_by_other_projects(project), []
    for file, hook in dict.fromkeys([*installed.files, *unrecorded]):
        if file in shared:
            notices.append(f"{file} keeps copair's line, which another project uses.")
            continue
        if hook_files.has_command(file, hook) and _is_tracked(file):
            notices.append(f"copair's line was taken out of {file}, which git tracks.")
        hook_files.remove(file, hook)
    for folder in installed.made_folders:
        with suppress(OSError):
            folder.rmdir()
    if _setting(project):
        user_git(project, "config", "--local", "--unset-all", hook_files.SETTING)
    shutil.rmtree(queue.folder(project), ignore_errors=True)
    _script(project).unlink(missing_ok=True)
    (project.state / _RECORD).unlink(missing_ok=True)
    return notices


def notice_if_broken(project: Project) -> str | None:
    """Return a notice if a commit in this worktree would not be queued, as after a tool has replaced the hook."""
    place = _places(project.root)[0]
    is_connected = hook_files.has_command(place.file, place.hook) and os.access(place.folder / place.hook, os.X_OK)
    if is_connected and Path(_setting(project)).is_file() and queue.folder(project).is_dir():
        return None
    advice = "Run `copair guard on --commits` again."
    if place.file.parent != place.folder and not place.folder.is_dir():
        advice = "Install husky's hooks, and run `copair guard on --commits` again."
    return f"Commits in {project.root} are not reviewed, since git does not run copair's hook there. {advice}"


def _refuse_if_unfit(place: _Place) -> None:
    if place.folder.exists() and not place.folder.is_dir():
        raise Refused(f"git runs no hooks here, since core.hooksPath is {place.folder}. Unset it, and try again.")
    if place.must_be_moved and _is_tracked(place.file):
        raise Refused(
            f"git tracks {place.file}, and it is not an executable shell script to which copair could add a line. "
            f"Have it run this shell command, and try again: {hook_files.COMMAND}"
        )


def _add(project: Project, place: _Place) -> str | None:
    file = place.file
    file.parent.mkdir(parents=True, exist_ok=True)
    if place.must_be_moved:
        hook_files.wrap(file)
        return f"{file} was moved to {file.parent}.copair, and still runs from there."
    hook_files.add(file, place.hook)
    if _is_tracked(file):
        return f"copair's command was added to {file}, which git tracks. It does nothing for anyone else."
    if _git_succeeds(file.parent, "ls-files", "--error-unmatch", "--others", "--exclude-standard", "--", file.name):
        return f"{file} has copair's command, and git shows it as untracked. It does nothing for anyone else."
    if not any(file.is_relative_to(folder) for folder in (*project.checkouts(), project.common_dir) if folder):
        return f"copair's command was added to {file}. It does nothing in other repositories."
    return None


def _all_places(project: Project) -> list[_Place]:
    """Return the places of every worktree, each once. With a relative core.hooksPath, each has hooks of its own."""
    places = _places(project.root)
    for root in project.checkouts():
        if (root / ".git").exists():
            with suppress(CommandFailed):
                places += [place for place in _places(root) if place.file.parent.is_dir()]
    return list(dict.fromkeys(places))


def _places(root: Path) -> list[_Place]:
    folder = hooks_folder(Project(root)).resolve()
    return [_Place(hook_files.place_of(folder, hook, root), hook, folder) for hook in HOOKS]


def _write_script(project: Project) -> None:
    """Write what the hooks run. It is kept in the state folder, where a sandboxed model cannot change it."""
    values = (
        f"python={shlex.quote(sys.executable)}\n"
        f"quiet_seconds={queue.QUIET_SECONDS}\n"
        f"export COPAIR_STATE_DIR={shlex.quote(str(state_home()))}\n"
    )
    records.write_bytes(_script(project), os.fsencode(values) + Path(__file__).with_name("hook.sh").read_bytes())


def _script(project: Project) -> Path:
    return project.state / "guard-hook.sh"


def _setting(project: Project) -> str:
    return os.fsdecode(user_git(project, "config", "--local", "--default=", hook_files.SETTING)).rstrip("\n")


def _installed(project: Project) -> _Installed:
    return records.read_if_intact(project.state / _RECORD, _Installed) or _Installed()


def _used_by_other_projects(project: Project) -> set[Path]:
    others = set(state_home().glob(f"projects/*/{_RECORD}")) - {project.state / _RECORD}
    found = filter(None, (records.read_if_intact(record, _Installed) for record in others))
    return {file for installed in found for file, _ in installed.files}


def _is_tracked(file: Path) -> bool:
    return file.parent.is_dir() and _git_succeeds(file.parent, "ls-files", "--error-unmatch", "--", file.name)


def _git_succeeds(folder: Path, *args: str) -> bool:
    try:
        user_git(Project(folder), *args)
    except CommandFailed:
        return False
    return True
