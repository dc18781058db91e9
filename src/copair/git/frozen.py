"""Frozen checkouts: a snapshot as a plain folder, with nothing secret and nothing that an agent would obey."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from copair import __version__
from copair.base import caches, records
from copair.base.folders import delete
from copair.base.homes import private_folder
from copair.base.process.locks import try_lock
from copair.base.project import Project
from copair.base.secrets import is_secret_file, mask_file
from copair.base.text import decode, is_binary
from copair.git.store import LINK_MODE, SUBMODULE_MODE, Store, join_paths, split_paths
from copair.git.update import remove_file

INERT = ".inert"
# Raise this whenever copair masks more. A checkout from another revision or release is written again.
_MASKING_REVISION = 2
_AGENT_FILE = re.compile(
    r"(?i)(?<![^/])(?:\.agents|\.claude|\.codex|\.mcp\.json|(?:AGENTS|CLAUDE)(?:\.\w+)?\.md)(?:\.inert)*(?![^/])"
)


def inert_name(path: str) -> str:
    """Return the path with `.inert` added to each part that an agent would load, such as `AGENTS.md` or `.claude`."""
    return _AGENT_FILE.sub(lambda name: name[0] + INERT, path)


def real_name(path: str) -> str:
    """Undo `inert_name`."""
    return _AGENT_FILE.sub(lambda name: name[0].removesuffix(INERT), path)


@contextmanager
def frozen_checkout(store: Store, tree: str, withheld: Collection[str] = (), reusable: bool = True) -> Iterator[Path]:
    """Lock a checkout from the project's pool, update it to `tree`, and yield its folder.

    Only what differs from its last use is written. Pass `reusable=False` if the agent might write to it.
    """
    slot, lock = _lock_free_slot(store.project)
    with lock:
        folder = slot / store.root.name
        manifest = slot / f".manifest-{__version__}-{_MASKING_REVISION}"
        wanted = set(split_paths(store.git("ls-tree", "-r", "-z", "--full-tree", tree)))
        if withheld:
            wanted = {entry for entry in wanted if entry.partition("\t")[2] not in withheld}
        has_manifest = manifest.exists() and folder.is_dir()
        present: set[str] = set()
        if has_manifest:
            present = set(split_paths(manifest.read_bytes()))
            manifest.unlink()  # so that a checkout left half updated is never trusted
        else:
            with suppress(PermissionError):
                delete(slot)
        _update(store, private_folder(folder), present=present, wanted=wanted)
        if reusable:
            records.write_bytes(manifest, join_paths(wanted), durable=False)
        yield folder


def _lock_free_slot(project: Project) -> tuple[Path, BinaryIO]:
    pool = private_folder(project.cache / "checkouts")
    number = 1
    while not (lock := try_lock(pool / f"{number}.lock")):
        number += 1
    caches.note_use(project, pool / f"{number}.lock")
    return pool / str(number), lock


def _update(store: Store, folder: Path, present: set[str], wanted: set[str]) -> None:
    """Update a checkout. `present` and `wanted` hold lines of `git ls-tree`."""
    # Where one link leads depends on the others, so all of them are removed first and created last.
    for _, _, path in _safe_files((present - wanted) | _links(present)):
        remove_file(folder, inert_name(path))
    files = list(_safe_files((wanted - present) | _links(wanted)))
    files.sort(key=itemgetter(2))  # in this order, git reads its packs fastest
    blobs = store.read_blobs([object_id for _, object_id, _ in files])
    targets = {}
    for (mode, _, path), blob in zip(files, blobs, strict=True):
        if mode == LINK_MODE:
            targets[path] = os.fsdecode(blob.data)
        elif not blob.too_large and (data := _masked(blob.data, path)) is not None:
            _write_file(f"{folder}/{inert_name(path)}", data, executable=mode.endswith("755"))
    _make_links(folder, targets)


def _links(entries: set[str]) -> set[str]:
    return {entry for entry in entries if entry.startswith(LINK_MODE)}


def _safe_files(entries: set[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the mode, object id and path of each entry, except submodules, secret files and paths that escape."""
    for entry in entries:
        details, _, path = entry.partition("\t")
        mode, _, object_id = details.split()
        escapes = not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))  # a crafted tree can hold these
        if mode != SUBMODULE_MODE and not escapes and not is_secret_file(path, tracked=True):
            yield mode, object_id, path


def _masked(data: bytes, path: str) -> bytes | None:
    """Return a file's content with its keys masked, or None if it is binary and holds a key."""
    # Keys are ASCII, so they can be looked for without decoding, which few files then need.
    ascii_view = data.replace(b"\0", b"").decode("latin-1")
    if mask_file(ascii_view, path) == ascii_view:
        return data
    text = decode(data)
    if is_binary(text):
        return None
    return mask_file(text, path).encode()


def _write_file(path: str, data: bytes, executable: bool) -> None:
    """Write a file, and any folder that it needs. pathlib's methods would double the time that this takes."""
    flags, mode = os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o777 if executable else 0o666
    try:
        descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, flags, mode)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def _make_links(folder: Path, targets: dict[str, str]) -> None:
    """Create symbolic links, except those that are broken or lead out of `folder`."""

    def is_inside(path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(folder)

    created = []
    for path, target in targets.items():
        link = folder / inert_name(path)
        is_valid_target = target != "" and "\0" not in target
        if is_valid_target and is_inside(link.parent) and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(inert_name(target))
            created.append(link)
    bad_links = [link for link in created if not is_inside(link) or not link.exists()]
    for link in bad_links:
        link.unlink(missing_ok=True)
