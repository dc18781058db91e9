"""Finds and links the files in which git keeps objects. They never change, so several stores can share one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Version 2 of a pack's index has a header, then 256 running counts of 4 bytes each, then the ids.
_INDEX_IDS_START = 8 + 256 * 4
_SHARED_FROM_BYTES = 250_000


def absent_from(folder: Path, object_ids: set[str]) -> set[str]:
    """Return the objects that an object folder does not hold itself, whether or not it can borrow them."""
    absent = {object_id for object_id in object_ids if not _loose_file(folder, object_id).exists()}
    for index in folder.glob("pack/*.idx"):
        if absent:
            absent -= _ids_in(index, id_bytes=len(next(iter(absent))) // 2)
    return absent


def lenders(folder: Path) -> list[Path]:
    """Return the object folders from which `folder` borrows."""
    try:
        lines = (folder / "info/alternates").read_bytes().splitlines()
    except FileNotFoundError:
        return []
    return [folder / os.fsdecode(line) for line in lines]


def link(source: Path, target: Path, object_ids: set[str]) -> set[str]:
    """Give `target` a hard link to each of these objects that is loose in `source`, and return the others."""
    others = set()
    for object_id in object_ids:
        original, file = _loose_file(source, object_id), _loose_file(target, object_id)
        try:
            original.stat()
            file.parent.mkdir(exist_ok=True)
            file.hardlink_to(original)
        except FileExistsError:
            pass
        except OSError:  # it is packed, or on another file system, or another user's
            others.add(object_id)
    return others


def move(source: Path, target: Path, object_ids: set[str]) -> None:
    for object_id in object_ids:
        file = _loose_file(target, object_id)
        file.parent.mkdir(exist_ok=True)
        _loose_file(source, object_id).replace(file)


def share_large(folder: Path, object_ids: Iterable[str], state: Path) -> None:
    """Replace each large loose object with a hard link to the copy that another store in `state` has."""
    for object_id in object_ids:
        file = _loose_file(folder, object_id)
        with suppress(OSError):  # the other store may be deleted meanwhile
            info = file.stat()
            if info.st_size < _SHARED_FROM_BYTES or info.st_nlink > 1:
                continue
            name = file.relative_to(folder)
            copies = (copy for store in ("guard", "jobs/*") for copy in state.glob(f"{store}/git/objects/{name}"))
            # A copy of another size may have been cut short by a power failure.
            twins = (copy for copy in copies if copy.stat().st_size == info.st_size and not copy.samefile(file))
            if twin := next(twins, None):
                partial = file.with_name(f"tmp_obj_{os.urandom(6).hex()}")
                partial.hardlink_to(twin)
                partial.replace(file)


def _loose_file(folder: Path, object_id: str) -> Path:
    return folder / f"{object_id[:2]}/{object_id[2:]}"


def _ids_in(index: Path, id_bytes: int) -> set[str]:
    with index.open("rb") as file:
        count = int.from_bytes(file.read(_INDEX_IDS_START)[-4:])
        return set(file.read(count * id_bytes).hex(" ", id_bytes).split())
