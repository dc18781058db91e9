"""The read fence, around a frozen checkout."""

import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from copair.agents import drivers
from copair.agents.permissions import may_write
from copair.agents.turn import Fence
from copair.base.project import private_folder
from copair.config.model import ExtraPermissions
from copair.git.frozen import frozen_checkout
from copair.git.store import Store
from copair.sandbox import defaults
from copair.sandbox.policy import Policy
from copair.sandbox.shell import Shell
from copair.workspace import secret_values

_VARIABLES_FOR_READING = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_VARIABLES_FOR_NETWORK = r"(?i)(?:https?|all|no)_proxy|SSL_CERT_(?:FILE|DIR)"


@contextmanager
def read_fence(
    store: Store, tree: str, withheld: list[str], dependencies: list[str], permissions: ExtraPermissions
) -> Iterator[Fence]:
    with (
        frozen_checkout(store, tree, withheld, reusable=not may_write(permissions)) as folder,
        ExitStack() as resources,
    ):
        commands = _ReadOnlyCommands(store, tree, folder, dependencies, permissions, resources)
        yield Fence("read", folder, dependencies, permissions, commands)


class _ReadOnlyCommands:
    """A reader's sandbox. It is set up at the first command, so a turn that runs none pays nothing for it."""

    def __init__(
        self,
        store: Store,
        tree: str,
        folder: Path,
        dependencies: list[str],
        permissions: ExtraPermissions,
        resources: ExitStack,
    ) -> None:
        self._store = store
        self._tree = tree
        self._project = store.project
        self._folder = folder
        self._beside = [Path(path) for path in (*dependencies, *permissions.add_dirs)]
        self._network = permissions.network
        self._resources = resources
        self._lock = threading.Lock()
        self._shells: dict[bool, Shell] = {}

    def shell(self, sandboxed: bool) -> Shell:
        with self._lock:
            if sandboxed not in self._shells:
                self._shells[sandboxed] = self._sandboxed_shell() if sandboxed else self._open_shell()
            return self._shells[sandboxed]

    def after_command(self) -> str:
        return ""

    def guarding(self, undone: list[str]) -> AbstractContextManager[None]:
        return nullcontext()

    def _open_shell(self) -> Shell:
        """Return the shell for what --allow names. It can reach the real checkout, with its secret files."""
        secrets = secret_values.of_project(self._store, self._tree, [])
        return Shell(self._folder, drivers.command_environment(sandboxed=False), None, secrets)

    def _sandboxed_shell(self) -> Shell:
        scratch = tempfile.TemporaryDirectory(prefix="shell-", dir=self._project.cache, ignore_cleanup_errors=True)
        private = Path(self._resources.enter_context(scratch))
        home = private_folder(private / "home")
        offered = drivers.command_environment(sandboxed=True)
        environment = {name: offered[name] for name in _VARIABLES_FOR_READING if name in offered}
        if self._network:
            environment |= {name: offered[name] for name in offered if re.fullmatch(_VARIABLES_FOR_NETWORK, name)}
        checkouts = self._project.checkouts()
        secret_files = [file for folder in self._beside for file in defaults.secret_files_in(folder)]
        policy = Policy(
            temporary=private_folder(private / "tmp"),
            readable=[*defaults.readable_paths(environment.get("PATH", ""), checkouts), self._folder, *self._beside],
            writable=[home],
            hidden=[*defaults.hidden_paths(), *(path for path in checkouts if path not in self._beside), *secret_files],
            network=self._network,
        )
        return Shell(self._folder, {**environment, "HOME": str(home)}, policy)
