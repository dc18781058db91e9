"""Keeps the text that stands for a masked secret out of the user's files.

A writer reads files through masked output, and may write one back as it saw it.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from copair.base.folders import can_read_file, is_plain_file
from copair.base.secrets import MASK, is_secret_source, mask, mask_file
from copair.base.text import decode, storable
from copair.git import snapshot
from copair.git.store import Store, split_paths
from copair.workspace import leftovers

_MASK = MASK.encode()
_MAX_GUARDED_BYTES = 100_000


def secret_sources(store: Store) -> list[Path]:
    """Return the files that have a secret's name, and are source because git tracks them."""
    tracked = split_paths(store.git("ls-files", "-z"))
    return [store.root / path for path in tracked if is_secret_source(path)]


def with_secret_values(files: list[Path]) -> list[str]:
    """Return the files that hold something to mask. A writer gets these only through commands, as output is masked."""
    return [str(file) for file in files if _holds_secret_values(file)]


def _holds_secret_values(file: Path) -> bool:
    if not can_read_file(file):
        return False
    text = decode(file.read_bytes())
    return mask_file(text, file.name) != text


def restore_lines(store: Store, before: str, after: str, secrets: Sequence[str]) -> None:
    """On disk, put the original back for each line that was written as it reads when masked."""
    for path, old, new in _with_more_masks(store, before, after):
        file = store.root / path
        restored = _with_original_lines(old, new, secrets)
        if restored == new or file.is_symlink():
            continue
        git_converts_line_ends = b"\r\n" in file.read_bytes() and b"\r" not in new
        if git_converts_line_ends:
            restored = restored.replace(b"\n", b"\r\n")
        file.write_bytes(restored)


@contextmanager
def guarding_ignored_files(store: Store, secrets: Sequence[str], set_aside: Path) -> Iterator[list[str]]:
    """Take masks out of the ignored files that the block writes back. Yield those that had to be put back whole.

    No snapshot holds these files, and their secrets are kept in memory alone.
    """
    texts = {path: _text_of(store.root / path) for path in snapshot.ignored_paths(store)}
    originals = {path: text for path, text in texts.items() if _masked(text, secrets) != text}
    put_back: list[str] = []
    try:
        yield put_back
    finally:
        for path, old in originals.items():
            new = _text_of(store.root / path)
            if not _has_more_masks(new, old):
                continue
            text = _with_original_lines(old, new, secrets)
            if _has_more_masks(text, old):
                leftovers.keep_copies(store.root, [path], set_aside)
                put_back.append(storable(path))
                text = old
            (store.root / path).write_bytes(text)


def files_with_masks(store: Store, base: str, tree: str, secrets: Sequence[str], is_wanted: bool) -> list[str]:
    """Return the files to which a change adds a mask. A project may use that text itself, but not for a secret."""
    found = _with_more_masks(store, base, tree)
    if not found:
        return []
    is_wanted = is_wanted or store.query("grep", "--quiet", "--fixed-strings", "-e", MASK, base) is not None
    return [storable(path) for path, old, _ in found if not is_wanted or _masked(old, secrets) != old]


def may_add_masks(store: Store, base: str, tree: str) -> bool:
    return bool(_with_more_masks(store, base, tree))


def _with_more_masks(store: Store, before: str, after: str) -> list[tuple[str, bytes, bytes]]:
    """Return the path, the old text and the new text of each file that has more masks than it had."""
    options = ["-r", "-z", "--name-only", "--no-renames", "--diff-filter=AM", f"-S{MASK}"]
    paths = split_paths(store.git("diff-tree", *options, before, after))
    if not paths:
        return []
    with store.blobs() as blobs:
        versions = [(path, blobs.read_path(before, path), blobs.read_path(after, path)) for path in paths]
    texts = [(path, old.data if old else b"", new.data) for path, old, new in versions if new and not new.too_large]
    return [(path, old, new) for path, old, new in texts if _has_more_masks(new, old)]


def _has_more_masks(new: bytes, old: bytes) -> bool:
    return new.count(_MASK) > old.count(_MASK)


def _with_original_lines(old: bytes, new: bytes, secrets: Sequence[str]) -> bytes:
    originals: dict[bytes, list[bytes]] = {}
    for shown, line in zip(_masked(old, secrets).split(b"\n"), old.split(b"\n"), strict=True):
        if shown != line:
            originals.setdefault(shown, []).append(line)
    lines = new.split(b"\n")
    for number, line in enumerate(lines):
        if originals.get(line):
            lines[number] = originals[line].pop(0)
    return b"\n".join(lines)


def _text_of(file: Path) -> bytes:
    """Return the contents of a small text file, and nothing for anything else."""
    with suppress(OSError):
        if is_plain_file(file) and file.stat().st_size <= _MAX_GUARDED_BYTES:
            data = file.read_bytes()
            if b"\0" not in data:
                return data
    return b""


def _masked(data: bytes, secrets: Sequence[str]) -> bytes:
    return os.fsencode(mask(os.fsdecode(data), secrets))
