"""Frozen checkouts: a snapshot as a plain folder, with nothing secret and nothing that an agent would obey."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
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
    return _AGENT_FILE.sub(lambda name: name[0] + INERT, path)


def real_name(path: str) -> str:
    return _AGENT_FILE.sub(lambda name: name[0].removesuffix(INERT), path)


@contextmanager
def frozen_checkout(store: Store, tree: str, withheld: Collection[str] = (), reusable: bool = True) -> Iterator[Path]:
    """Lock a checkout from the project's pool and bring it to `tree`. Only what differs from its last use is written.

    One that the agent might write to is not `reusable`.
    """
    slot, lock = _free_slot(store.project)
    with lock:
        # A newer copair may mask more, so it does not trust what an older one laid out.
        folder, manifest = slot / store.root.name, slot / f".manifest-{__version__}"
        wanted = set(split_paths(store.git("ls-tree", "-r", "-z", "--full-tree", tree)))
        if withheld:
            wanted = {entry for entry in wanted if entry.partition("\t")[2] not in withheld}
        known = manifest.exists() and folder.is_dir()
        present = set(split_paths(manifest.read_bytes())) if known else set()
        if known:
            manifest.unlink()  # so that a checkout left half updated is never trusted
        else:
            shutil.rmtree(slot, ignore_errors=True)
        _update(store, private_folder(folder), present, wanted)
        if reusable:
            records.write_bytes(manifest, join_paths(wanted))
        yield folder


def remove_idle_checkouts(project: Project) -> None:
    for path in (project.cache / "checkouts").glob("*.lock"):
        if lock := try_lock(path):
            with lock:
                shutil.rmtree(path.with_suffix(""), ignore_errors=True)


def _free_slot(project: Project) -> tuple[Path, BinaryIO]:
    pool = private_folder(project.cache / "checkouts")
    return next((pool / str(number), lock) for number in count(1) if (lock := try_lock(pool / f"{number}.lock")))


def _update(store: Store, folder: Path, present: set[str], wanted: set[str]) -> None:
    # Where one link leads depends on the others, so all of them are removed first and made last.
    old_links, links = ({entry for entry in entries if entry.startswith(LINK_MODE)} for entries in (present, wanted))
    for _, _, path in _fit((present - wanted) | old_links):
        remove_file(folder, inert_name(path))
    with store.blobs() as blobs:
        for mode, object_id, path in _fit(wanted - present - links):
            _write_file(blobs, folder / inert_name(path), mode, object_id)
        _make_links(folder, {path: os.fsdecode(blobs.read(object_id).data) for _, object_id, path in _fit(links)})


def _fit(entries: set[str]) -> Iterator[tuple[str, str, str]]:
    for entry in entries:
        details, _, path = entry.partition("\t")
        mode, _, object_id = details.split()
        escapes = not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))  # a crafted tree can hold these
        if mode != SUBMODULE_MODE and not escapes and not is_secret_file(path):
            yield mode, object_id, path


def _write_file(blobs: Blobs, file: Path, mode: str, object_id: str) -> None:
    data, too_large = blobs.read(object_id)
    if too_large:
        return
    # Keys are ASCII, so they can be looked for without decoding, which few files then need.
    ascii_view = data.replace(b"\0", b"").decode("latin-1")
    if mask(ascii_view) != ascii_view:
        if is_binary(text := decode(data)):
            return
        data = mask(text).encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    if mode.endswith("755"):
        file.chmod(0o755)


def _make_links(folder: Path, targets: dict[str, str]) -> None:
    def inside(path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(folder)

    made = []
    for path, target in targets.items():
        link = folder / inert_name(path)
        if target and "\0" not in target and inside(link.parent) and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(inert_name(target))
            made.append(link)
    for link in [link for link in made if not inside(link) or not link.exists()]:
        link.unlink(missing_ok=True)
