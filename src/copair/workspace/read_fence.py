"""The read fence: a frozen checkout that an agent can read, and run commands in that change nothing."""

import posixpath
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import cast

from msgspec.structs import replace

from copair.agents import drivers
from copair.agents.permissions import may_write
from copair.agents.turn import Fence
from copair.base.errors import Refused
from copair.base.secrets import is_secret_file, mask_file
from copair.base.text import decode, is_binary
from copair.config.model import ExtraPermissions
from copair.git.frozen import frozen_checkout, real_name
from copair.git.store import MAX_FILE_BYTES, Store
from copair.sandbox.shell import CommandRunner
from copair.workspace.sides import Side, Sides


@contextmanager
def read_fence(
    store: Store,
    tree: str,
    withheld: list[str],
    dependencies: list[str],
    permissions: ExtraPermissions,
    *,
    old_tree: str | None = None,
    sides: Sides | None = None,
    has_shell: bool = True,
) -> Iterator[Fence]:
    """Lend a fence round `tree`. The agent can also read the files of `old_tree`, and run the code of `sides`."""
    with (
        frozen_checkout(store, tree, withheld, reusable=not may_write(permissions)) as folder,
        ExitStack() as resources,
    ):

        def make_shell(sandboxed: bool) -> CommandRunner:
            from copair.workspace import secret_values, shells  # slow to import, and many turns run no command

            if sandboxed:
                return shells.for_reader(
                    store.project, folder, dependencies=dependencies, permissions=permissions, resources=resources
                )
            # What --allow names can reach the real checkout, so the values in its secret files are masked.
            secrets = secret_values.of_project(store, tree, carried=[])
            return CommandRunner(folder, drivers.command_environment(sandboxed=False), policy=None, secrets=secrets)

        commands = _ReaderCommands(make_shell)
        fence = Fence("read", folder, dependencies, permissions=permissions, commands=commands, has_shell=has_shell)
        if old_tree:
            fence = replace(fence, old_file=partial(_masked_text, store, old_tree, withheld))
        if sides:
            fence = replace(fence, side_shells=resources.enter_context(closing(_SideShells(sides))))
        yield fence


def _masked_text(store: Store, tree: str, withheld: list[str], name: str) -> str:
    """Return a file of a tree, if a frozen checkout of that tree would have it."""
    path = real_name(posixpath.normpath(name))
    is_inside = path.partition("/")[0] not in ("", ".", "..")
    blob = None
    if is_inside and path not in withheld and not is_secret_file(path, tracked=True):
        with store.blobs() as blobs:
            blob = blobs.read_path(tree, path)
    if blob is None:
        raise Refused(f"there was no file {name} before the change, or it is secret.")
    text = decode(blob.data)
    if blob.too_large or is_binary(text):
        raise Refused(f"{name} is not text, or has over {MAX_FILE_BYTES:,} bytes.")
    return mask_file(text, path)


class _SideShells:
    """One conversation's workspaces. Each is made at its first command, and given back when these are closed."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._lock = threading.Lock()
        self._shells: dict[str, CommandRunner] = {}
        self._resources = ExitStack()

    @property
    def sides(self) -> list[str]:
        return list(self._sides.versions)

    def shell(self, side: str, on_tick: Callable[[], None]) -> CommandRunner:
        with self._lock:
            if side not in self._shells:
                self._shells[side] = self._resources.enter_context(self._sides.fresh_shell(cast(Side, side), on_tick))
            return self._shells[side]

    def for_another_conversation(self) -> AbstractContextManager["_SideShells"]:
        return closing(_SideShells(self._sides))

    def close(self) -> None:
        self._resources.close()


class _ReaderCommands:
    """A reader's shells. Each is set up at its first command, so a turn that runs none pays nothing for it."""

    def __init__(self, make_shell: Callable[[bool], CommandRunner]) -> None:
        self._make_shell = make_shell
        self._lock = threading.Lock()
        self._shells: dict[bool, CommandRunner] = {}

    def shell(self, sandboxed: bool) -> CommandRunner:
        with self._lock:
            if sandboxed not in self._shells:
                self._shells[sandboxed] = self._make_shell(sandboxed)
            return self._shells[sandboxed]

    def after_command(self) -> str:
        return ""

    def guarding(self, undone: list[str]) -> AbstractContextManager[None]:
        return nullcontext()
