"""Reads a project's settings, lenses and guidance from the base, so that no change instructs its own reviewer."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file
from copair.base.text import MAX_SETTINGS_BYTES, as_text, listed, read_text
from copair.config import layers
from copair.config.guidance import GUIDANCE_FILES, ReadFile, disk_reader
from copair.config.layers import PROJECT_FILE, Settings, user_file
from copair.git import revisions
from copair.git.store import LINK_MODE, Blobs, Store
from copair.workflows.review.scope import Scope

MAX_LINKS = 5
MAX_LENS_CHARACTERS = 64_000


def trusted_commit(store: Store, scope: Scope) -> str | None:
    """Return the base to read from. Whole files have none of their own, so they take that of the work in progress."""
    if not scope.whole_files:
        return scope.base_tree
    head = revisions.head(store)
    if not head:
        return None
    try:
        return revisions.default_base(store, head).commit
    except Refused:
        return head


def settings_of(store: Store, read: ReadFile, changed: list[str]) -> tuple[Settings, list[str]]:
    """Return the base's settings, and any notice. A mistake in them must not stop the review of its fix."""
    try:
        return layers.load_with(store.project, read(PROJECT_FILE), f"{PROJECT_FILE} in the base of the change"), []
    except Refused as mistake:
        if PROJECT_FILE not in changed:
            raise
        return layers.load_with(store.project, None, ""), [f"{mistake.message} That file was ignored."]


@contextmanager
def files_of(store: Store, commit: str | None) -> Iterator[ReadFile]:
    """Yield a reader of a commit's files or, with no commit, of those on disk."""
    if commit:
        with store.blobs() as blobs:
            yield partial(_read_following_links, store, blobs, commit)
    else:
        yield disk_reader(store.root)


def lens_prompt(read: ReadFile, settings: Settings, name: str) -> str:
    """Return a lens's prompt, whose file is looked for beside the settings that name it."""
    path = settings.lens(name).prompt
    origin = settings.origin(f"lenses.{name}.prompt")
    text = _read_lens_file(read, path, origin.layer)
    if not text or not text.strip():
        raise Refused(f"{origin.name}: the prompt of the lens {name!r}, {path}, is missing or empty.")
    if len(text) > MAX_LENS_CHARACTERS:
        raise Refused(f"The prompt of the lens {name!r}, {path}, is over {MAX_LENS_CHARACTERS:,} characters.")
    return text


def _read_lens_file(read: ReadFile, path: str, layer: str) -> str | None:
    if layer == "project":
        if is_secret_file(path) or ".." in path.split("/"):
            return None
        return read(str(PurePosixPath(path)))
    if path.startswith("~"):
        file = layers.resolve_user_path(path)
    elif layer == "default":
        file = Path(__file__).with_name("lenses") / path
    else:
        file = user_file().parent / path
    if not file.exists():
        return None
    return read_text(file)


def changed_guidance(settings: Settings, changed: Iterable[str]) -> list[str]:
    """Return a notice if the change edits files that would steer its own review."""
    lenses = {
        lens.prompt
        for name, lens in settings.values.lenses.items()
        if settings.origin(f"lenses.{name}.prompt").layer == "project"
    }
    files = sorted(
        {path for path in changed if path in (PROJECT_FILE, *lenses) or PurePosixPath(path).name in GUIDANCE_FILES}
    )
    if not files:
        return []
    return [f"The change's own {listed(files)} differs from the base. Guidance and settings were taken from the base."]


def _read_following_links(store: Store, blobs: Blobs, commit: str, path: str) -> str | None:
    """Read a file through links, since CLAUDE.md is often one to AGENTS.md. Never read a secret file."""
    for _ in range(MAX_LINKS):
        if is_secret_file(path) or path.startswith(("/", "..")):
            return None
        blob = blobs.read_path(commit, path)
        if blob is None:
            return None
        name = f"{path} in the base of the change"
        if blob.too_large:
            raise Refused(f"{name} is over {MAX_SETTINGS_BYTES:,} bytes, which is the limit.")
        is_link = b"\n" not in blob.data and store.line("ls-tree", commit, "--", path).startswith(LINK_MODE)
        if not is_link:
            return as_text(blob.data, name)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(blob.data)))
    return None
