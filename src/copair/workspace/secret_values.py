"""The values in a project's secret files, past and present, which are masked in every command's output."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from msgspec import Struct

from copair.base import records
from copair.base.errors import Failure
from copair.base.homes import private_folder
from copair.base.secrets import is_secret_file, is_secret_source, literals_in, values_in
from copair.base.text import decode, is_binary, storable
from copair.git.store import Store
from copair.sandbox.defaults import secret_files_in
from copair.workspace import source_values

MAX_FILE_BYTES = 500_000
MAX_COMMITS = 20_000


class _History(Struct):
    """How far the history has been searched for secret files, and what was found."""

    tips: list[str] = []
    blobs: dict[str, str] = {}
    """The path of each version, by its object id."""


def of_project(store: Store, tree: str, carried: list[str], carried_in: Sequence[str] = ()) -> list[str]:
    """Return the values to mask, longest first, so that none is masked only in part.

    The `carried` files are secret whatever their names, as they are on disk and in the trees `carried_in`.
    """
    values: set[str] = set()
    for path, data in chain(_secret_files(store, carried), _versions_of(store, carried, carried_in)):
        if len(data) > MAX_FILE_BYTES or is_binary(text := decode(data)):
            continue
        if is_secret_source(path):
            values |= literals_in(text)
        else:
            values |= values_in(text)
    # To mask what ordinary source holds too, such as `localhost`, would only garble it.
    return sorted(values - source_values.found_in(store, tree, values, carried), key=len, reverse=True)


def _secret_files(store: Store, carried: list[str]) -> Iterator[tuple[str, bytes]]:
    on_disk = {*secret_files_in(store.root, skip_dependencies=True), *(store.root / name for name in carried)}
    for path in on_disk:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                yield str(path), path.read_bytes()
    if versions := _secret_blobs(store):
        with store.blobs() as blobs:
            for object_id, name in versions.items():
                with suppress(Failure):  # it has been collected as garbage since
                    yield name, blobs.read(object_id).data


def _versions_of(store: Store, paths: list[str], trees: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for tree in trees:
        with store.blobs() as blobs:
            for path in paths:
                if blob := blobs.read_path(tree, path):
                    yield path, blob.data


def _secret_blobs(store: Store) -> dict[str, str]:
    """Return every version of a secret file in the history and the stash. Only new commits are searched."""
    file = private_folder(store.project.cache) / "secret-versions.json"
    known = records.read_if_intact(file, _History) or _History()
    stashes = store.line("log", "--walk-reflogs", "--format=%H", "--ignore-missing", "refs/stash", "--").split()
    tips = sorted({*store.line("rev-list", "--no-walk", "--all").split(), *stashes})
    if tips == known.tips:
        return known.blobs
    wanted = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in known.tips)])
    options = ["--objects", f"--max-count={MAX_COMMITS}", "--missing=allow-any", "--ignore-missing", "--stdin"]
    versions: dict[str, list[str]] = {}
    for row in os.fsdecode(store.git("rev-list", *options, stdin=wanted.encode())).split("\n"):
        object_id, _, path = row.partition(" ")
        versions.setdefault(path, []).append(object_id)
    new_blobs = {object_id: storable(path) for path in filter(is_secret_file, versions) for object_id in versions[path]}
    blobs = known.blobs | new_blobs
    records.write(file, _History(tips, blobs))
    return blobs
