"""Frozen checkouts: a snapshot as a plain folder, with nothing secret and nothing that an agent would obey."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from copair import __version__
from copair.base import records
from copair.base.process.locks import try_lock
from copair.base.project import Project, private_folder
from copair.base.secrets import is_secret_file, mask
from copair.base.text import decode, is_binary
from copair.git.store import LINK_MODE, SUBMODULE_MODE, Blobs, Store, join_paths, split_paths
from copair.git.update import remove_file

INERT = ".inert"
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
        # A newer copair may mask more, so it does not trust what an older one wrote.
        manifest = slot / f".manifest-{__version__}"
        wanted = set(split_paths(store.git("ls-tree", "-r", "-z", "--full-tree", tree)))
        if withheld:
            wanted = {entry for entry in wanted if entry.partition("\t")[2] not in withheld}
        has_manifest = manifest.exists() and folder.is_dir()
        present: set[str] = set()
        if has_manifest:
            present = set(split_paths(manifest.read_bytes()))
            manifest.unlink()  # so that a checkout left half updated is never trusted
        else:
            shutil.rmtree(slot, ignore_errors=True)
        _update(store, private_folder(folder), present=present, wanted=wanted)
        if reusable:
            records.write_bytes(manifest, join_paths(wanted), durable=False)
        yield folder


def remove_idle_checkouts(project: Project) -> None:
    for path in (project.cache / "checkouts").glob("*.lock"):
        if lock := try_lock(path):
            with lock:
                shutil.rmtree(path.with_suffix(""), ignore_errors=True)


def _lock_free_slot(project: Project) -> tuple[Path, BinaryIO]:
    pool = private_folder(project.cache / "checkouts")
    number = 1
    while not (lock := try_lock(pool / f"{number}.lock")):
        number += 1
    return pool / str(number), lock


def _update(store: Store, folder: Path, present: set[str], wanted: set[str]) -> None:
    # Where one link leads depends on the others, so all of them are removed first and created last.
    """Update a checkout. `present` and `wanted` hold lines of `git ls-tree`."""
    old_links = {entry for entry in present if entry.startswith(LINK_MODE)}
    links = {entry for entry in wanted if entry.startswith(LINK_MODE)}
    for _, _, path in _safe_files((present - wanted) | old_links):
        remove_file(folder, inert_name(path))
    with store.blobs() as blobs:
        for mode, object_id, path in _safe_files(wanted - present - links):
            _write_file(blobs, folder / inert_name(path), mode=mode, object_id=object_id)
        _make_links(
            folder, {path: os.fsdecode(blobs.read(object_id).data) for _, object_id, path in _safe_files(links)}
        )


def _safe_files(entries: set[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the mode, object id and path of each entry, except submodules, secret files and paths that escape."""
    for entry in entries:
        details, _, path = entry.partition("\t")
        mode, _, object_id = details.split()
        escapes = not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))  # a crafted tree can hold these
        if mode != SUBMODULE_MODE and not escapes and not is_secret_file(path):
            yield mode, object_id, path


def _write_file(blobs: Blobs, file: Path, mode: str, object_id: str) -> None:
    """Write a file with its keys masked. Skip one that is too large, or that is binary and holds a key."""
    data, too_large = blobs.read(object_id)
    if too_large:
        return
    # Keys are ASCII, so they can be looked for without decoding, which few files then need.
    ascii_view = data.replace(b"\0", b"").decode("latin-1")
    if mask(ascii_view) != ascii_view:
        text = decode(data)
        if is_binary(text):
            return
        data = mask(text).encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    if mode.endswith("755"):
        file.chmod(0o755)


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
