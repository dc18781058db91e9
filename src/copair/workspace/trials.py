"""Trial workspaces: each holds one side of a change, for a script or for a reviewer's own commands.

None is ever reserved. Each side has slots of its own in the pool, so that few files change from one use to the next.
"""

import posixpath
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from copair.base.folders import has_no_links
from copair.base.text import listed, storable
from copair.git.change import changed_files
from copair.git.store import SUBMODULE_MODE
from copair.git.update import remove_file
from copair.sandbox.shell import CommandRunner
from copair.workspace import home, pool, populate, secret_values, shells, stale_output
from copair.workspace.pool import Purpose, Slot
from copair.workspace.sides import Side, SideTree, add_trial_notices
from copair.workspace.sync.inventory import Inventory
from copair.workspace.sync.stamp import Stamp
from copair.workspace.workspace import Head, Workspace
from copair.workspace.workspaces import Workspaces

_PURPOSES: dict[Side, Purpose] = {"new": "trial-new", "old": "trial-old"}


class _Lent(NamedTuple):
    """A slot as it was last handed out."""

    workspace: Workspace
    shell: CommandRunner
    stamp: Stamp

    def has_same_files(self) -> bool:
        folders = [self.workspace.root]
        if self.workspace.contents.origin.virtualenv:
            folders.append(self.workspace.virtualenv)
        return not self.stamp.has_writes_in(folders)

    def has_same_home(self) -> bool:
        slot, setup = self.workspace.slot.folder, self.workspace.home
        assert setup
        return not self.stamp.has_writes_in([slot / "tmp", *home.writable_folders(slot, setup)])


class Trials:
    def __init__(
        self, workspaces: Workspaces, versions: dict[Side, SideTree], withheld: list[str], *, edited: Collection[str]
    ) -> None:
        self._edited = edited
        self._workspaces = workspaces
        self._versions = versions
        self._withheld = withheld
        self._filling = threading.Lock()
        self._lent: dict[str, _Lent] = {}
        store, trees = workspaces.store, [version.tree for version in versions.values()]
        self._entries = []
        if "old" in versions:
            self._entries = changed_files(store, versions["old"].tree, versions["new"].tree, renames=False)
        self._secrets = workspaces.secrets
        if withheld:
            head_tree = store.tree_of(workspaces.context.head[0])
            self._secrets = secret_values.of_project(store, head_tree, [*workspaces.checks.carry, *withheld], trees)

    @contextmanager
    def fresh_shell(self, side: Side, on_tick: Callable[[], None]) -> Iterator[CommandRunner]:
        """Lend a sandboxed shell in a clean workspace of one side."""
        slot = pool.take(self._workspaces.project, _PURPOSES[side])
        with slot.lock:
            lent = self._lent[slot.folder.name] = self._clean(slot, side, on_tick)
            yield replace(lent.shell, locks=[slot.lock, *self._workspaces.locks])

    def _clean(self, slot: Slot, side: Side, on_tick: Callable[[], None]) -> _Lent:
        """Make a slot as new. What nothing has written to since this job last did so is kept."""
        earlier = self._lent.pop(slot.folder.name, None)
        stamp_file = slot.folder / "stamp"
        if earlier and earlier.has_same_files():
            if earlier.has_same_home():
                return earlier
            workspace = earlier.workspace
            workspace.home = None
        else:
            stamp_file.unlink(missing_ok=True)  # it may be another job's
            with self._filling:  # two threads that copy at once take several times as long
                workspace = self._fill(slot, side, on_tick)
        shell = shells.in_workspace(workspace, sandboxed=True, secrets=self._secrets, on_tick=on_tick)
        return _Lent(workspace, shell, Stamp(stamp_file))

    def _fill(self, slot: Slot, side: Side, on_tick: Callable[[], None]) -> Workspace:
        workspaces, version = self._workspaces, self._versions[side]
        origin = workspaces.origin()
        workspace = Workspace(slot, replace(workspaces.context, head=_head_of(version)))
        selection = workspaces.selection(for_model=True)
        inventory = populate.reset(workspace, origin, version.tree, selection=selection, on_tick=on_tick)
        self._remove_what_the_side_lacks(workspace, side, inventory)
        changed = {*workspace.replaced, *self._edited, *(entry.path for entry in self._entries)}
        stale = stale_output.remove(workspace.root, inventory, changed)
        add_trial_notices(workspaces.job, [*workspace.contents.notices, *self._notices(stale)])
        return workspace

    def _remove_what_the_side_lacks(self, workspace: Workspace, side: Side, inventory: Inventory) -> None:
        """Remove the secret files that no name gives away, and the other side's files in a submodule."""
        other_sides = [entry.path for entry in self._entries if not getattr(entry, side)]
        carried = {*map(posixpath.normpath, self._workspaces.checks.carry)} - inventory.source_files
        for path in (*self._withheld, *carried, *other_sides):
            file = workspace.root / path
            is_inside = file.is_relative_to(workspace.root) and has_no_links(file.parent)
            if is_inside and (file.is_symlink() or file.is_file()):
                remove_file(workspace.root, path)

    def _notices(self, stale: list[str]) -> list[str]:
        both = [entry for entry in self._entries if entry.old and entry.new]
        submodules = [entry.path for entry in both if all(one.mode == SUBMODULE_MODE for one in entry.versions)]
        sentences = {
            "Build output that may hold another version's code was left out where the code was run: {}.": stale,
            "Where the code was run, both sides had this submodule as it is in the checkout: {}.": submodules,
        }
        return [storable(sentence.format(listed(sorted(paths)))) for sentence, paths in sentences.items() if paths]


def _head_of(version: SideTree) -> Head:
    if version.commit is None:
        return None, "main"  # before the first commit, HEAD can only name a branch
    return version.commit, None
