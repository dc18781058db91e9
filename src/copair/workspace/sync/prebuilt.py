"""What a workspace compiled from the user's own, unchanged code, kept so that later checks there are incremental.

Moving a project makes it rebuild once. Only files that the checkout has too, and the intermediates that a build tool
checks for itself, are kept: any other output of an earlier check could hide a break.
"""

import posixpath
import re
from pathlib import Path

from copair.base import records
from copair.base.folders import can_read_file
from copair.workspace.sync import files, inventory
from copair.workspace.sync.inventory import Folder, Inventory, Role
from copair.workspace.sync.mirror import Mirror
from copair.workspace.toolchains import names
from copair.workspace.toolchains.model import Toolchain


class Prebuilt:
    def __init__(self, folder: Path) -> None:
        self.files = folder / "files"
        self._folder = folder
        self._digest_file = folder / "state"
        self._tree_file = folder / "tree"

    def keep(self, mirror: Mirror, origin_digest: str, tree_listing: bytes) -> None:
        """Keep what was built in a workspace. `origin_digest` and `tree_listing` say what it was built from."""
        tools: dict[str, Toolchain] = {}

        def enters(path: str, contents: dict[str, int]) -> bool:
            if tool := names.build_tool(contents):
                tools[path] = tool
            return not names.holds_dependencies(posixpath.basename(path), contents)

        built = [path for path in mirror.changes(enters) if _is_reusable(path, mirror, tools)]
        if not built and not self._digest_file.exists():
            return
        self._digest_file.unlink(missing_ok=True)
        for path in built:
            source, target = mirror.root / path, self.files / path
            if can_read_file(source):
                files.remove(target)
                target.parent.mkdir(parents=True, exist_ok=True)
                files.copy(str(source), str(target))
        records.write_bytes(self._tree_file, tree_listing)
        records.write_bytes(self._digest_file, origin_digest.encode())

    def add_to(self, origin: Inventory, origin_digest: str) -> bytes | None:
        """Put the kept files into an inventory, and return the listing of the tree that they were built from.

        They are dropped if anything but source has changed in the checkout since.
        """
        if not (self._digest_file.exists() and self._digest_file.read_text() == origin_digest):
            files.remove(self._folder)
            return None
        for path, kept in inventory.scan_folder(self.files, Role.PREBUILT).folders.items():
            folder = origin.folders.setdefault(path, Folder(Role.BUILD))
            for name, value in kept.entries.items():
                if value >= 0:
                    folder.entries[name], folder.roles[name] = value, Role.PREBUILT
                else:
                    folder.entries.setdefault(name, value)
        return self._tree_file.read_bytes()


def digest_of(origin: Inventory) -> str:
    """Return a digest of all that a build can depend on, apart from the top repository's source."""
    values = []
    for path, folder in origin.folders.items():
        if folder.role == Role.SOURCE:
            prefix = f"{path}/" if path else ""
            values += [one for name, one in folder.entries.items() if prefix + name not in origin.source_files]
        elif not names.is_tool_folder(posixpath.basename(path)) or path.endswith("CMakeFiles"):
            values += folder.entries.values()
    return f"{origin.root} {sum(value for value in values if value > 0)}"


def _is_reusable(path: str, mirror: Mirror, tools: dict[str, Toolchain]) -> bool:
    for folder, tool in tools.items():
        if path.startswith(f"{folder}/") and tool.intermediates:
            return mirror.was_copied(path) or bool(re.search(tool.intermediates, path.removeprefix(f"{folder}/")))
    return path in mirror.aged
