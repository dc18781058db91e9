"""A private object store that borrows the user's objects, so that copair writes nothing to their repository."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from copair.base import records
from copair.base.errors import Failure
from copair.base.process.command import CommandFailed, run
from copair.base.project import Project, git_environment, private_folder
from copair.base.text import SAMPLE_BYTES

MAX_FILE_BYTES = 5_000_000
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_CHUNK_BYTES = 1_048_576

# Settings that would run the user's programs, write to their repository or reject their files.
_OVERRIDES = {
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
        self.own_index = own_index
        """An index that snapshots keep up to date, so that a file stays in them when a writer makes git ignore it."""
        self.leaves_out: Callable[[str, bool], bool] = lambda path, untracked: False
        """Tells which differences on disk are no part of a snapshot, though git does not ignore them."""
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
            run(["git", "init", "--quiet", "--bare", "--template=", str(folder)], env=git_environment())
        return cls(project, folder)

    @cached_property
    def environment(self) -> dict[str, str]:
        environment = {
            **git_environment(),
            "GIT_DIR": str(self.project.git_dir or self.folder),
            "GIT_WORK_TREE": str(self.root),
            "GIT_OBJECT_DIRECTORY": str(self.folder / "objects"),
            "GIT_LITERAL_PATHSPECS": "1",
        }
        if self.own_index:
            environment["GIT_INDEX_FILE"] = str(self.own_index)
        return environment | _config_variables(_OVERRIDES)

    @cached_property
    def empty_tree(self) -> str:
        return self.line("mktree")

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return run(["git", *args], cwd=self.root, env={**self.environment, **(env or {})}, stdin=stdin)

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

    def keep(self, objects: Iterable[str]) -> None:
        """Copy borrowed objects, which the user's next `git gc` may delete."""
        names = "".join(f"{name}\n" for name in objects).encode()
        self.git("pack-objects", "--quiet", "--window=0", str(self.folder / "objects/pack/pack"), stdin=names)

    @contextmanager
    def blobs(self) -> Iterator["Blobs"]:
        command = ["git", "cat-file", "--batch"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=self.root, env=self.environment, stdin=pipe, stdout=pipe) as process:
            yield Blobs(process)


class Blobs:
    """Reads any number of files through one git process."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._requests = process.stdin
        self._responses = process.stdout

    def read(self, object_id: str) -> Blob:
        blob = self._request(object_id)
        if blob is None:
            raise Failure("storage", f"git no longer has object {object_id}. Start the job again.")
        return blob

    def read_path(self, tree: str, path: str) -> Blob | None:
        # git 2.39 takes these for the end of the name, and answers for another file: `.env\r` is `.env` to it.
        if any(character in path for character in "\0\r\n"):
            return None
        return self._request(f"{tree}:{path}")

    def _request(self, name: str) -> Blob | None:
        self._requests.write(os.fsencode(name) + b"\n")
        self._requests.flush()
        header = self._responses.readline().split()
        if not header:
            raise Failure("command", f"git stopped while reading {name}. Check the repository with `git fsck`.")
        if not header[-1].isdigit():  # such as "missing"
            return None
        size = int(header[-1])
        too_large = size > MAX_FILE_BYTES
        data = self._responses.read(SAMPLE_BYTES if too_large else size)
        self._discard(size - len(data) + len(b"\n"))
        if header[1] != b"blob":
            return None
        return Blob(data, too_large)

    def _discard(self, size: int) -> None:
        while size > 0:
            chunk = self._responses.read(min(size, _CHUNK_BYTES))
            if not chunk:
                return
            size -= len(chunk)


def _config_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that pass these settings to git, as `-c` would."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return variables


def split_paths(output: bytes) -> list[str]:
    """Split the NUL-terminated fields that git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(folder + "/")
