"""Finds the files to which a change adds something that looks like a key."""

import re

from copair.base.process.command import CommandFailed
from copair.base.secrets import mask
from copair.base.text import SAMPLE_BYTES, decode, is_binary, listed, storable
from copair.git.change import Version, changed_files
from copair.git.lfs import LfsObjects, parse_pointer
from copair.git.snapshot import MAX_UNTRACKED_BYTES
from copair.git.store import MAX_FILE_BYTES, SUBMODULE_MODE, Blobs, Store

# A search of the whole base for more words than this is slow, and so many are unlikely to be there.
MAX_WORDS_SEARCHED = 200
PATHS_SHOWN = 20
_WORD = re.compile(r"\w+", re.ASCII)


def files_with_new_keys(store: Store, base: str, tree: str) -> list[str]:
    """Return the files of `tree` that hold a key which `base` has nowhere. To move or copy a key adds none."""
    new_words: dict[str, set[str]] = {}
    with store.blobs() as blobs:
        for old, new in changed_files(store, base, tree):
            words = _words_of_keys(_text(store, blobs, new))
            if new and words:
                new_words[new.path] = words.difference(_WORD.findall(_text(store, blobs, old)))
    known = _found_in(store, base, set().union(*new_words.values()))
    return sorted(storable(path) for path, words in new_words.items() if words - known)


def warnings(paths: list[str]) -> list[str]:
    """Return the sentence that names these files, if there are any."""
    if not paths:
        return []
    return [f"The change adds something that looks like a key to {listed(paths, PATHS_SHOWN)}."]


def objection(paths: list[str], other: str | None) -> str | None:
    """Return why an approval needs --as-is: for the keys in these files, for the `other` reason, or for both."""
    return " ".join(filter(None, [other, *warnings(paths)])) or None


def _text(store: Store, blobs: Blobs, version: Version | None) -> str:
    """Return all of a file's text, even if it is too large to review or lies in Git LFS."""
    if not version or version.mode == SUBMODULE_MODE:
        return ""
    data, too_large = blobs.read(version.object_id)
    if pointer := parse_pointer(data):
        if pointer.size <= MAX_UNTRACKED_BYTES:
            data = LfsObjects(store).read(pointer, version.path) or data
    elif too_large and not is_binary(decode(data)):
        data = store.git("cat-file", "blob", version.object_id)
    if len(data) > MAX_FILE_BYTES and is_binary(decode(data[:SAMPLE_BYTES])):
        return ""
    return decode(data)


def _words_of_keys(text: str) -> set[str]:
    """Return the words that masking hides. Unlike a line, they stay the same when the code around them changes."""
    words: set[str] = set()
    for line, masked in zip(text.split("\n"), mask(text).split("\n"), strict=True):
        if masked != line:
            words |= set(_WORD.findall(line)) - set(_WORD.findall(masked))
    return words


def _found_in(store: Store, tree: str, words: set[str]) -> set[str]:
    if not words or len(words) > MAX_WORDS_SEARCHED:
        return set()
    options = ["--fixed-strings", "--word-regexp", "--only-matching", "--text", "--no-color", "-h", "-f", "-"]
    try:
        output = store.git("grep", *options, tree, stdin="\n".join(words).encode())
    except CommandFailed as error:  # as when there is no match
        output = error.stdout
    return words.intersection(_WORD.findall(output.decode(errors="replace")))
