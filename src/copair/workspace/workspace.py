"""A workspace: a relocated copy of the user's checkout, which can be reset to any tree and run commands."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from copair.agents import drivers
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import SHARED_FOLDER, Project, cache_home, repository_at, state_home
from copair.base.secrets import is_secret_file
from copair.base.text import listed, storable
from copair.config.model import ExtraPermissions
from copair.git.store import SUBMODULE_MODE, Store, is_under, join_paths, split_paths
from copair.git.update import remove_file
from copair.sandbox import defaults, programs
from copair.sandbox.policy import Policy
from copair.sandbox.shell import Shell
from copair.workspace import home, pool
from copair.workspace.pool import Slot
from copair.workspace.sync import files, history, inventory, prebuilt
from copair.workspace.sync.inventory import FileSelection, Inventory, Role
from copair.workspace.sync.mirror import Copier, Mirror
from copair.workspace.sync.prebuilt import Prebuilt
from copair.workspace.sync.relocation import Relocation, other_names
from copair.workspace.toolchains import python
from copair.workspace.toolchains.model import HomeSetup

# The user may be building while their checkout is copied.
MOST_PASSES = 4
MOST_LEVELS_UP = 4


class Origin(Struct, frozen=True):
    """What a workspace is a copy of: the user's checkout, or a workspace in which dependencies were installed."""

    root: Path
    virtualenv: Path | None = None
    """One that lies outside the root, and is copied too."""
    lent: list[Path] = []
    lent_secrets: list[Path] = []


class WorkspaceContents(Struct, frozen=True):
    """What the last reset found, for a worker that takes the workspace up again."""

    origin: Origin
    objects: list[Path]
    interpreters: list[Path]
    repositories: list[str]
    unignored_output: list[str]
    lent: list[str]
    notices: list[str]
    withheld: list[str]
    readable: list[Path]
    hidden: list[Path]


@dataclass(frozen=True)
class WorkspaceContext:
    """What all of a job's workspaces have in common."""

    project: Project
    store_folder: Path
    head: tuple[str | None, str | None]
    """The commit and the branch that the work starts from."""
    permissions: ExtraPermissions
    most_bytes: int
    job_id: str
    locks: Sequence[IO[bytes]] = field(default_factory=list)


class Workspace:
    def __init__(self, slot: Slot, context: WorkspaceContext, root: Path | None = None) -> None:
        self.slot = slot
        self.context = context
        self.root = root or _place_in(slot, context)
        self.mirror = Mirror(self.root, slot.folder / "files.manifest")
        self.virtualenv = slot.folder / "venv"
        moved = replace(context.project, root=self.root)
        self.store = Store(moved, context.store_folder, own_index=slot.folder / "index", agent_wrote_here=True)
        """It reads the files through the user's repository, and never trusts the `.git` among them."""
        self.tracked_files: set[str] = set()
        """Those that the origin's own index has."""
        self._prebuilt = Prebuilt(slot.folder / "prebuilt")
        self._state = ""
        self._contents: WorkspaceContents | None = None
        self._home: HomeSetup | None = None

    @property
    def contents(self) -> WorkspaceContents:
        self._contents = self._contents or records.read(self.slot.folder / "contents.json", WorkspaceContents)
        return self._contents

    def as_origin(self) -> Origin:
        contents = self.contents
        virtualenv = self.virtualenv if contents.origin.virtualenv else None
        return Origin(self.root, virtualenv, contents.readable, contents.hidden)

    def reset(self, origin: Origin, selection: FileSelection, tree: str, on_tick: Callable[[], None]) -> None:
        """Make this a copy of `origin` with `tree` for its source. Nothing that was done here before survives."""
        self._clear_surroundings()
        listed_files, built_from = self._copy(origin, selection, on_tick)
        self._home, self.tracked_files = None, listed_files.tracked_files
        present = listed_files.source_files.difference(listed_files.lent, listed_files.folders)
        paths = self.lay_out(tree, present, listed_files.unignored_output)
        if built_from is not None:
            self._touch_what_differs(built_from, tree)
        objects = self._recreate_history(listed_files, [path for path in paths if is_secret_file(path)])
        self._link_added_folders()
        self._remember(origin, listed_files, objects)

    def take_over_from(self, origin: Origin, selection: FileSelection, on_tick: Callable[[], None]) -> None:
        """Take the dependencies and generated files of a new origin, and leave every other file as it is."""
        listed_files = inventory.of_project(origin.root, self._complete(selection))
        dependencies = {path for path, folder in listed_files.folders.items() if folder.role == Role.DEPENDENCY}
        tops = {path for path in dependencies if path.rpartition("/")[0] not in dependencies}

        def is_taken(path: str) -> bool:
            return any(is_under(path, top) for top in tops) or selection.is_granted(path)

        self.mirror.update(listed_files, self._copier(origin, origin.root, selection, on_tick), only=is_taken)
        self._copy_virtualenv(origin, selection, on_tick)
        self._home = None
        self._remember(origin, listed_files, self.contents.objects)

    def keep_what_was_built(self, tree: str) -> None:
        """Speed later checks up. Only for a workspace in which nothing but the user's own code has run."""
        self._prebuilt.keep(self.mirror, self._state, self.store.git("ls-tree", "-r", "-z", tree))

    def stays_as_copied(self, path: str) -> bool:
        """Tell whether a file of the tree is exempt from being laid out and from being read back."""
        return is_secret_file(path) or any(is_under(path, folder) for folder in self.contents.unignored_output)

    def relocated(self, text: str) -> str:
        """Return a command or a variable's value with the user's own paths turned into this workspace's."""
        project = self.context.project
        moves = dict.fromkeys((project.root, *other_names(project.root, [])), self.root)
        if self.contents.origin.virtualenv and (own := python.outside_virtualenv(project.root, True)):
            moves |= dict.fromkeys(
                (own, *other_names(own, [Path(os.environ.get("VIRTUAL_ENV", "/"))])), self.virtualenv
            )
        return Relocation(moves).of_text(text)

    def shell(
        self, sandboxed: bool, secrets: Sequence[str], on_tick: Callable[[], None], read_only: Sequence[Path] = ()
    ) -> Shell:
        context, contents = self.context, self.contents
        given = drivers.command_environment(sandboxed)
        values = self.relocated("\0".join(given.values())).split("\0")
        environment = dict(zip(given, values, strict=True)) | self._python_variables(given)
        environment["COPAIR_JOB"] = context.job_id
        locks = [self.slot.lock, *context.locks]
        if not sandboxed:
            return Shell(self.root, environment | {"PYTHONDONTWRITEBYTECODE": "1"}, None, secrets, locks)
        network, checkouts = context.permissions.network, context.project.checkouts()
        self._home = self._home or home.prepare(self.slot.folder, context.project, self.root, not network, on_tick)
        added = [Path(folder) for folder in context.permissions.add_dirs]
        readable = [*defaults.readable_paths(given.get("PATH", ""), checkouts), *self._home.readable, *added]
        readable += [self.slot.folder / "files", *contents.objects, *contents.interpreters, *contents.readable]
        hidden = [*defaults.hidden_paths(), pool.root(), *checkouts, *contents.hidden]
        hidden += [file for folder in added for file in defaults.secret_files_in(folder, skips_dependencies=True)]
        policy = Policy(
            temporary=self.slot.folder / "tmp",
            readable=[*readable, *read_only],
            writable=[self.root, self.virtualenv, *home.writable_folders(self.slot.folder, self._home)],
            hidden=hidden,
            network=network,
        )
        return Shell(self.root, environment | self._home.variables, policy, secrets, locks)

    def _python_variables(self, given: dict[str, str]) -> dict[str, str]:
        variables = {}
        root = self.context.project.root
        if self.contents.origin.virtualenv:
            variables["VIRTUAL_ENV"] = str(self.virtualenv)  # by which Poetry and Pipenv find it
        if sources := [str(self.root / source.relative_to(root)) for source in python.editable_sources(root)]:
            others = self.relocated(given.get("PYTHONPATH", ""))
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, (others, *sources)))
        return variables

    def _copy(
        self, origin: Origin, selection: FileSelection, on_tick: Callable[[], None]
    ) -> tuple[Inventory, bytes | None]:
        """Copy until the origin holds still. Return its inventory, and the tree of any prebuilt files in it."""
        selection = self._complete(selection)
        earlier = None
        for _ in range(MOST_PASSES):
            listed_files = inventory.of_project(origin.root, selection)
            self._state = prebuilt.state_of(listed_files)
            built_from = self._prebuilt.add_to(listed_files, self._state)
            if earlier and earlier.folders == listed_files.folders:
                listed_files = earlier
                break
            copier = self._copier(origin, origin.root, selection, on_tick, listed_files)
            had_changed = self.mirror.update(listed_files, copier)
            listed_files.unreadable += copier.unreadable
            if not had_changed:
                break
            earlier = listed_files
        self._copy_virtualenv(origin, selection, on_tick)
        return listed_files, built_from

    def _copy_virtualenv(self, origin: Origin, selection: FileSelection, on_tick: Callable[[], None]) -> None:
        if not origin.virtualenv:
            files.remove(self.virtualenv)
            return
        copier = self._copier(origin, origin.virtualenv, selection, on_tick)
        mirror = Mirror(self.virtualenv, self.slot.folder / "venv.manifest")
        mirror.update(inventory.of_folder(origin.virtualenv, Role.DEPENDENCY), copier)

    def _complete(self, selection: FileSelection) -> FileSelection:
        project, most_bytes = self.context.project, self.context.most_bytes
        skipped = [*project.checkouts(), project.root / SHARED_FOLDER, state_home(), cache_home(), pool.root()]
        return FileSelection(
            # Where the home folder is the repository, what git ignores is everything that the user has.
            for_model=selection.for_model or project.root == Path.home().resolve(),
            is_excluded=selection.is_excluded,
            is_granted=selection.is_granted,
            skipped=skipped,
            most_bytes=most_bytes,
            most_build_bytes=float("inf") if self._can_clone() else most_bytes,
        )

    def _can_clone(self) -> bool:
        return files.can_clone((self.context.project.git_dir or Path()) / "HEAD", self.slot.folder)

    def _copier(
        self,
        origin: Origin,
        source: Path,
        selection: FileSelection,
        on_tick: Callable[[], None],
        listed_files: Inventory | None = None,
    ) -> Copier:
        typed = _recorded_by_cmake(listed_files) if listed_files else []
        moves = dict.fromkeys((origin.root, *other_names(origin.root, typed)), self.root)
        if origin.virtualenv:
            active = [Path(os.environ.get("VIRTUAL_ENV", "/"))]
            moves |= dict.fromkeys((origin.virtualenv, *other_names(origin.virtualenv, active)), self.virtualenv)
        return Copier(source, Relocation(moves), on_tick, self._can_clone(), selection.for_model, self._prebuilt.files)

    def lay_out(self, tree: str, present: Iterable[str], output: list[str]) -> list[str]:
        """Bring the source from the files that are `present` to `tree`, and return the tree's paths.

        Only files that differ get a new time. Secret files, and the folders of `output`, are left alone.
        """
        store = self.store
        assert store.own_index
        store.own_index.with_suffix(".lock").unlink(missing_ok=True)  # left by a killed run
        try:
            store.git("read-tree", "--reset", "-i", tree)
        except Failure:
            store.own_index.unlink(missing_ok=True)  # it is only a cache, and may name objects that are gone
            store.git("read-tree", tree)
        paths = split_paths(store.git("ls-files", "-z"))

        def is_laid_out(path: str) -> bool:
            return not is_secret_file(path) and not any(is_under(path, folder) for folder in output)

        for path in filter(is_laid_out, set(present).difference(paths)):
            remove_file(self.root, path)
        differing = list(filter(is_laid_out, self.modified_files()))
        if differing:
            store.git("checkout-index", "--force", "-u", "-z", "--stdin", stdin=join_paths(differing))
        for module in (self.root / name for name in differing if name.endswith(".py")):
            for compiled in module.parent.glob(f"__pycache__/{module.stem}.*.pyc"):  # their times are in whole seconds
                compiled.unlink()
        return paths

    def modified_files(self) -> list[str]:
        """Return the files of the tree that was laid out whose contents now differ, or which are gone."""
        self.store.query("update-index", "-q", "--ignore-submodules", "--refresh")
        return split_paths(self.store.git("diff-files", "--name-only", "-z", "--ignore-submodules=all"))

    def _touch_what_differs(self, built_from: bytes, tree: str) -> None:
        """Make sure that each file which differs from what the prebuilt files were made of is newer than they are."""
        rows = set(split_paths(self.store.git("ls-tree", "-r", "-z", tree))) - set(split_paths(built_from))
        for row in rows:
            if not row.startswith(SUBMODULE_MODE):
                with suppress(FileNotFoundError):
                    os.utime(self.root / row.partition("\t")[2], follow_symlinks=False)

    def _recreate_history(self, listed_files: Inventory, absent: list[str]) -> list[Path]:
        """Give the copy and each repository in it a `.git`, and return the folders that those borrow from."""
        project, lfs_storage = self.context.project, self.slot.folder / "home/lfs"
        objects = history.recreate(self.root, project, self.context.head, lfs_storage)
        history.ignore(self.root, listed_files.lent)
        if absent and (tracked := history.own_git(self.root, "ls-files", "-z", "--", *absent)):
            history.own_git(self.root, "update-index", "--skip-worktree", "-z", "--stdin", stdin=tracked)
        for path in listed_files.repositories:
            with suppress(Failure, FileNotFoundError):
                nested = repository_at(project.root / path)
                # A model in a host's session can write a .git file that leads to any other repository.
                homes = (project.root, project.common_dir or project.root)
                is_ours = nested.common_dir and any(map(nested.common_dir.is_relative_to, homes))
                if is_ours and nested.root == project.root / path:
                    objects += history.recreate(self.root / path, nested, None, lfs_storage)[:1]
        return objects

    def _clear_surroundings(self) -> None:
        """Remove what lies beside the copy: links of an earlier job, or what a command outside the sandbox left."""
        kept = self.root
        while kept != self.slot.folder / "files":
            for other in kept.parent.iterdir() if kept.parent.is_dir() else ():
                if other != kept:
                    files.remove(other)
            kept = kept.parent

    def _link_added_folders(self) -> None:
        """Put a link where `../sibling` leads from the copy, for each folder that the user has added."""
        root = self.context.project.root
        added = [Path(folder) for folder in self.context.permissions.add_dirs]
        while added:
            folder = added.pop()
            link = Path(os.path.normpath(self.root / os.path.relpath(folder, root)))
            if root.is_relative_to(folder) and folder != root:
                added += folder.iterdir()
            elif not link.is_relative_to(self.root) and link.is_relative_to(self.slot.folder / "files"):
                with suppress(FileExistsError):
                    if link.parent.resolve() == link.parent:
                        link.parent.mkdir(parents=True, exist_ok=True)
                        link.symlink_to(folder)

    def _remember(self, origin: Origin, listed_files: Inventory, objects: list[Path]) -> None:
        virtualenvs = [*(self.root / path for path in listed_files.virtualenvs), self.virtualenv]
        lent = [storable(path) for path in listed_files.lent]
        self._contents = WorkspaceContents(
            origin=origin,
            objects=objects,
            interpreters=sorted({path for folder in virtualenvs for path in programs.base_interpreter(folder)}),
            repositories=[storable(path) for path in listed_files.repositories],
            unignored_output=[storable(path) for path in listed_files.unignored_output],
            lent=lent,
            notices=_notices(listed_files),
            withheld=sorted(map(storable, listed_files.withheld)),
            readable=[*origin.lent, *(origin.root / path for path in lent)],
            hidden=[*origin.lent_secrets, *(Path(storable(str(path))) for path in listed_files.lent_secrets)],
        )
        records.write(self.slot.folder / "contents.json", self._contents)


def _place_in(slot: Slot, context: WorkspaceContext) -> Path:
    """Return where the copy goes: deep enough for each added folder to have its place beside it."""
    root = context.project.root
    depths = [Path(os.path.relpath(folder, root)).parts.count("..") for folder in context.permissions.add_dirs]
    parts = root.parts[1:][-max([1, *(depth for depth in depths if depth <= MOST_LEVELS_UP)]) :]
    return slot.folder.joinpath("files", *map(pool.safe_name, parts))


def _recorded_by_cmake(listed_files: Inventory) -> list[Path]:
    """Return the project's path as it was typed when each CMake build folder was made."""
    folders = [path for path, folder in listed_files.folders.items() if "CMakeCache.txt" in folder.entries]
    texts = (os.fsdecode((listed_files.root / path / "CMakeCache.txt").read_bytes()) for path in folders)
    return [Path(path) for text in texts for path in re.findall(r"(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", text)]


def _notices(listed_files: Inventory) -> list[str]:
    sentences = {
        "Too large to copy, so lent to the workspace read-only: {}.": listed_files.lent,
        "Left out of the workspace, since it is over workspace.copy_mb: {}.": listed_files.too_large,
        "Left out of the workspace, since it cannot be read: {}.": listed_files.unreadable,
    }
    return [storable(sentence.format(listed(sorted(paths)))) for sentence, paths in sentences.items() if paths]
