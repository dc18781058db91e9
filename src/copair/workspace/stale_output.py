"""Removes the build output that may hold another version's code from a workspace.

Nobody knows which version the user last built, and a script may run a program without building it first.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from copair.base.folders import has_no_links, is_plain_file
from copair.workspace.sync.inventory import Inventory, Role
from copair.workspace.toolchains import names
from copair.workspace.workspace import delete_bytecode

# How ELF and Mach-O files begin.
_NATIVE_CODE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def remove(root: Path, inventory: Inventory, changed: Collection[str]) -> list[str]:
    """Make sure that whatever depends on the `changed` files is built again. Return the output that was removed."""
    for file in (root / path for path in changed):
        if has_no_links(file.parent):  # on this side, a link may have taken the place of its folder
            with suppress(FileNotFoundError, NotADirectoryError):
                os.utime(file, follow_symlinks=False)
            if file.suffix == ".py":
                delete_bytecode(file)
    compilers = names.compilers_of(changed)
    if not compilers:
        return []
    is_product = names.matcher(pattern for compiler in compilers for pattern in compiler.products)
    makes_programs = any(compiler.makes_native_code for compiler in compilers)
    removed = []
    for path in _output(inventory):
        file = root / path
        if path in changed or not is_plain_file(file):
            continue
        if is_product(file.name) or (makes_programs and _is_native_code(file)):
            file.unlink()
            removed.append(path)
    return removed


def _output(inventory: Inventory) -> Iterator[str]:
    """Yield the files that a build made, except the intermediates that their own tool checks before it uses them."""
    intermediates: dict[str, str] = {}
    for path, folder in inventory.folders.items():
        if folder.role == Role.DEPENDENCY:
            continue
        tool = names.build_tool(folder.entries)
        if tool and tool.intermediates:
            intermediates[posixpath.join(path, "")] = tool.intermediates
        for name, value in folder.entries.items():
            if value < 0 or folder.roles.get(name, folder.role) not in (Role.BUILD, Role.GENERATED):
                continue
            file = posixpath.join(path, name)
            if not _is_intermediate(file, intermediates):
                yield file


def _is_intermediate(path: str, patterns: dict[str, str]) -> bool:
    return any(
        path.startswith(prefix) and re.search(pattern, path.removeprefix(prefix))
        for prefix, pattern in patterns.items()
    )


def _is_native_code(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(4) in _NATIVE_CODE
