"""A private object store that borrows the user's objects, so that copair writes nothing to their repository."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from copair.base import records
from copair.base.environment import git_environment, is_confined
from copair.base.errors import Failure, Refused
from copair.base.homes import private_folder
from copair.base.process.command import CommandFailed, run
from copair.base.project import Project
from copair.base.text import SAMPLE_BYTES
from copair.git import objects

MAX_FILE_BYTES = 5_000_000
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_CHUNK_BYTES = 1_048_576
# Loose objects can be shared between stores, but each takes a block of the disk.
_MAX_LOOSE_COPIES = 500
_HOW_TO_FETCH = (
    "This partial clone lacks files that the job needs, and `copair --confined` does not fetch. "
    "Run `git fetch --refetch --no-filter` to get all of them, or leave --confined out to get only those."
)
_COULD_NOT_FETCH = (
    "This partial clone lacks files that the job needs, and git could not fetch them. Check that `git fetch` works."
)

# Settings that would run the user's programs, write to their repository or reject their files.
GIT_OVERRIDES = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",  # before git 2.36, "false" names a program to run
    "core.untrackedCache": "false",
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.ignoreStat": "false",
    "core.sparseCheckout": "false",
    "index.sparse": "false",
    "gc.auto": "0",
    # A step's record names objects, so they have to reach the disk before it does.
    "core.fsync": "objects",
    "core.fsyncMethod": "batch",
    "maintenance.auto": "false",
    "pack.indexVersion": "2",
}


class Blob(NamedTuple):
    data: bytes
    """The whole content or, if it is too large, only its start."""
    too_large: bool


class Store:
    """Runs git on the project's files, references and configuration, with new objects going to `folder`."""

    def __init__(
        self, project: Project, folder: Path, own_index: Path | None = None, agent_wrote_here: bool = False
    ) -> None:
        self.agent_wrote_here = agent_wrote_here
        """Whether an agent may have made the files on disk, so that an ignored one is not the user's guidance."""
        self.own_index = own_index
        """An index that snapshots keep up to date, so that a file stays in them when a writer makes git ignore it."""
        self.leaves_out: Callable[[str, bool], bool] = lambda path, untracked: False
        """Tells which differences on disk are no part of a snapshot, though git does not ignore them."""
        self.sees_case_changes = False
        """Whether a snapshot has a rename that changes only case, even where git's settings would overlook it."""
        self.project = project
        self.folder = folder
        self.root = project.root

    @classmethod
    def create(cls, project: Project, folder: Path, also_borrows: "Store | None" = None) -> "Store":
        """Set up a store in `folder` that can read the project's objects, and those of `also_borrows`."""
        info = private_folder(folder / "objects/info")
        private_folder(folder / "objects/pack")
        if project.common_dir:
            repositories = [project.common_dir]
            if also_borrows:
                repositories.append(also_borrows.folder)
            alternates = b"".join(bytes(repository / "objects") + b"\n" for repository in repositories)
            records.write_bytes(info / "alternates", alternates)
        else:
            init_bare(folder)
        return cls(project, folder)

    @cached_property
    def environment(self) -> dict[str, str]:
        environment = {
            **git_environment(GIT_OVERRIDES),
            "GIT_DIR": str(self.project.git_dir or self.folder),
            "GIT_WORK_TREE": str(self.root),
            "GIT_OBJECT_DIRECTORY": str(self.folder / "objects"),
            "GIT_LITERAL_PATHSPECS": "1",
        }
        if self.own_index:
            environment["GIT_INDEX_FILE"] = str(self.own_index)
        return environment

    @cached_property
    def empty_tree(self) -> str:
        return self.line("mktree")

    @cached_property
    def is_partial_clone(self) -> bool:
        common_dir = self.project.common_dir
        return common_dir is not None and any(common_dir.glob("objects/pack/*.promisor"))

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        try:
            return run(["git", *args], cwd=self.root, env={**self.environment, **(env or {})}, stdin=stdin)
        except CommandFailed as error:
            if is_confined() and re.search(r"transport '.*' not allowed", error.said):
                raise Refused(_HOW_TO_FETCH) from error
            if "from promisor remote" in error.said:
                first_line = error.said.partition("\n")[0]
                raise Failure("command", f"{_COULD_NOT_FETCH} git said: {first_line}") from error
            raise

    def line(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Run git, and return its output as stripped text."""
        return os.fsdecode(self.git(*args, stdin=stdin, env=env)).strip()

    def query(self, *args: str) -> str | None:
        """Run git like `line`, but return None for exit code 1, by which some commands say "there is none"."""
        try:
            return self.line(*args)
        except CommandFailed as error:
            if error.status != 1:
                raise
            return None

    @contextmanager
    def index_of(self, tree: str | None = None, inside: Path | None = None) -> Iterator[dict[str, str]]:
        """Yield the variables that give git a temporary index, empty or holding `tree`."""
        with tempfile.TemporaryDirectory(dir=inside or self.folder) as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            if tree:
                self.git("read-tree", tree, env=index)
            yield index

    def tree_of(self, revision: str | None) -> str:
        if not revision:
            return self.empty_tree
        return self.line("rev-parse", f"{revision}^{{tree}}")

    def paths_in(self, tree: str) -> list[str]:
        return split_paths(self.git("ls-tree", "-r", "-z", "--name-only", tree))

    def keep(self, object_ids: Iterable[str]) -> None:
        """Make borrowed objects the store's own, since the user's next `git gc` may delete them.

        An object that the store has is not added again, and a hard link takes the place of a copy where it can.
        """
        own, wanted = self.folder / "objects", set(object_ids)
        absent = objects.absent_from(own, wanted)
        for lender in objects.lenders(own):
            absent = objects.link(lender, own, absent)
        if self.fetch_missing(absent):
            absent = objects.absent_from(own, absent)
        if len(absent) > _MAX_LOOSE_COPIES:
            self._pack(absent, own / "pack")
        elif absent:
            self._copy_loose(absent)
        objects.share_large(own, wanted, self.project.state)

    def take_from(self, other: "Store", object_ids: Iterable[str]) -> None:
        """Make objects of another store this one's own."""
        own = self.folder / "objects"
        if packed := objects.link(other.folder / "objects", own, objects.absent_from(own, set(object_ids))):
            with tempfile.TemporaryDirectory(dir=other.folder) as scratch:
                other._pack(packed, Path(scratch))
                for file in sorted(Path(scratch).iterdir(), reverse=True):  # git finds a pack by its index
                    shutil.move(file, own / "pack")

    def fetch_missing(self, object_ids: Collection[str]) -> bool:
        """In a partial clone, fetch in one request those of these objects that it lacks. Return whether it lacked any.

        Left to itself, git would make one request for each.
        """
        if not object_ids or not self.is_partial_clone:
            return False
        options = ["--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin"]
        missing = set(object_ids).difference(self.line("rev-list", *options, stdin=_lines(object_ids)).split())
        if missing:
            # Before it packs anything, git fetches all of it into the store, from whichever remote has promised it.
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                self._pack(missing, Path(scratch))
        return bool(missing)

    def fetch_files_of(self, tree: str) -> None:
        """In a partial clone, fetch in one request the files of `tree` that it lacks."""
        if self.is_partial_clone:
            entries = (entry.split(maxsplit=3) for entry in split_paths(self.git("ls-tree", "-r", "-z", tree)))
            self.fetch_missing([object_id for _, kind, object_id, *_ in entries if kind == "blob"])

    @contextmanager
    def blobs(self) -> Iterator["Blobs"]:
        with self._cat_file(stdin=subprocess.PIPE) as process:
            yield Blobs(process, may_lack_objects=self.is_partial_clone)

    def read_blobs(self, object_ids: Sequence[str]) -> Iterator[Blob]:
        """Yield these files' contents in order. git gets all the ids at once, so neither side waits for the other."""
        if not object_ids:
            return
        self.fetch_missing(object_ids)
        with tempfile.TemporaryFile(dir=self.folder) as requests:
            requests.write(_lines(object_ids))
            requests.seek(0)
            with self._cat_file("--buffer", stdin=requests) as process:
                yield from map(Blobs(process).receive, object_ids)

    def _cat_file(self, *options: str, stdin: int | IO[bytes]) -> subprocess.Popen[bytes]:
        command = ["git", "cat-file", "--batch", *options]
        return subprocess.Popen(command, cwd=self.root, env=self.environment, stdin=stdin, stdout=subprocess.PIPE)

    def _pack(self, object_ids: set[str], folder: Path) -> None:
        self.git("pack-objects", "--quiet", "--window=0", str(folder / "pack"), stdin=_lines(object_ids))

    def _copy_loose(self, object_ids: set[str]) -> None:
        # git writes no object that it can borrow, so these are unpacked in a folder that borrows nothing.
        script = "git pack-objects -q --window=0 --no-reuse-delta --stdout | GIT_OBJECT_DIRECTORY=$1 git unpack-objects"
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            run(["/bin/sh", "-c", script, "sh", scratch], cwd=self.root, env=self.environment, stdin=_lines(object_ids))
            objects.move(Path(scratch), self.folder / "objects", object_ids)


class Blobs:
    """Reads any number of files through one git process."""

    def __init__(self, process: subprocess.Popen[bytes], may_lack_objects: bool = False) -> None:
        assert process.stdout
        self._may_lack_objects = may_lack_objects
        self._requests = process.stdin
        self._responses = process.stdout

    def read(self, object_id: str) -> Blob:
        self._send(object_id)
        return self.receive(object_id)

    def receive(self, object_id: str) -> Blob:
        """Return git's next response, which is to a request for this object."""
        blob = self._response(object_id)
        if blob is None:
            raise Failure("storage", f"git no longer has object {object_id}. Start the job again.")
        return blob

    def read_path(self, tree: str, path: str) -> Blob | None:
        if not _can_be_asked_for(path):
            return None
        self._send(f"{tree}:{path}")
        return self._response(f"{tree}:{path}")

    def has_folder(self, tree: str, path: str) -> bool:
        if not _can_be_asked_for(path):
            return False
        self._send(f"{tree}:{path}")
        return self._object(f"{tree}:{path}")[0] == b"tree"

    def _send(self, name: str) -> None:
        assert self._requests
        self._requests.write(os.fsencode(name) + b"\n")
        self._requests.flush()

    def _response(self, name: str) -> Blob | None:
        kind, content = self._object(name)
        return content if kind == b"blob" else None

    def _object(self, name: str) -> tuple[bytes | None, Blob | None]:
        """Return the type and the content of the object that git sends next."""
        header = self._responses.readline().split()
        if not header:
            if self._may_lack_objects and is_confined():
                raise Refused(_HOW_TO_FETCH)
            if self._may_lack_objects:
                raise Failure("command", _COULD_NOT_FETCH)
            raise Failure("command", f"git stopped while reading {name}. Check the repository with `git fsck`.")
        if not header[-1].isdigit():  # such as "missing"
            return None, None
        size = int(header[-1])
        too_large = size > MAX_FILE_BYTES
        data = self._responses.read(SAMPLE_BYTES if too_large else size)
        self._discard(size - len(data) + len(b"\n"))
        return header[1], Blob(data, too_large)

    def _discard(self, size: int) -> None:
        while size > 0:
            chunk = self._responses.read(min(size, _CHUNK_BYTES))
            if not chunk:
                return
            size -= len(chunk)


def init_bare(folder: Path, *options: str) -> None:
    """Create a bare repository, without the hooks and settings of the user's template."""
    run(["git", "init", "--quiet", "--bare", "--template=", *options, str(folder)], env=git_environment())


def _lines(object_ids: Iterable[str]) -> bytes:
    return "".join(f"{object_id}\n" for object_id in object_ids).encode()


def split_paths(output: bytes) -> list[str]:
    """Split the NUL-terminated fields that git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(folder + "/")


def _can_be_asked_for(path: str) -> bool:
    """Tell whether `git cat-file` would take a path for what it is."""
    # git 2.39 reads `.env\r` as `.env`, and dies on a relative path that leaves the repository.
    return not path.startswith(("./", "../")) and not any(character in path for character in "\0\r\n")
