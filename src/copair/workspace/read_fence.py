"""The read fence: a frozen checkout that an agent can read, and run commands in that change nothing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from copair.agents import drivers
from copair.agents.permissions import may_write
from copair.agents.turn import Fence
from copair.config.model import ExtraPermissions
from copair.git.frozen import frozen_checkout
from copair.git.store import Store
from copair.sandbox.shell import CommandRunner


@contextmanager
def read_fence(
    store: Store, tree: str, withheld: list[str], dependencies: list[str], permissions: ExtraPermissions
) -> Iterator[Fence]:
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

        yield Fence("read", folder, dependencies, permissions=permissions, commands=_ReaderCommands(make_shell))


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
