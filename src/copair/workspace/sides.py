"""The two sides of a change, each of which can be had as a throwaway workspace for a model's commands."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # slow to import, and a review that only reads needs neither
    from copair.sandbox.shell import CommandRunner
    from copair.workspace.workspaces import Workspaces

Side = Literal["new", "old"]


class Version(NamedTuple):
    tree: str
    commit: str | None
    """What HEAD is on that side."""


class Sides:
    """The code before and after a change. Where whole files are under review, there is no old side."""

    def __init__(
        self, open_workspaces: Callable[[], "Workspaces"], versions: dict[Side, Version], withheld: list[str]
    ) -> None:
        self.versions = versions
        self._open_workspaces = open_workspaces
        self._withheld = withheld
        self._lock = threading.Lock()
        self._workspaces: Workspaces | None = None

    @contextmanager
    def fresh_shell(self, side: Side, on_tick: Callable[[], None]) -> Iterator["CommandRunner"]:
        """Lend a sandboxed shell in a workspace that holds one side, and nothing that an earlier command has left."""
        from copair.git.update import remove_file
        from copair.workspace import pool, populate, shells
        from copair.workspace.workspace import Workspace

        with self._lock:
            if self._workspaces is None:
                self._workspaces = self._open_workspaces()
            workspaces = self._workspaces
            origin = workspaces.origin()
        tree, commit = self.versions[side]
        slot = pool.take(workspaces.project, "trial")
        with slot.lock:
            workspace = Workspace(slot, replace(workspaces.context, head=(commit, None)))
            populate.reset(workspace, origin, tree, selection=workspaces.selection(for_model=True), on_tick=on_tick)
            for path in self._withheld:
                remove_file(workspace.root, path)
            yield shells.in_workspace(workspace, sandboxed=True, secrets=workspaces.secrets, on_tick=on_tick)
