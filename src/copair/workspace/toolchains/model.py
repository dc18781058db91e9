"""The shape of a row in the table of toolchains."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class ProjectFolder(NamedTuple):
    """One folder of a git tree, from which commands are detected."""

    names: set[str]
    read: Callable[[str], str]
    """Returns a file's text, which is empty if there is no such file."""
    on_disk: Path
    """The same folder in the user's checkout, where what is installed can be seen."""


@dataclass
class HomeSetup:
    """A private home folder, and what the toolchains add to a sandbox that has it."""

    home: Path
    project: Path
    offline: bool
    readable: list[Path] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    borrowed: dict[str, Path] = field(default_factory=dict)
    """Caches that must be writable, by the variable that names them. Each is copied as links to its files."""


Detector = Callable[[ProjectFolder], str | None]


@dataclass(frozen=True)
class Toolchain:
    """What copair knows about one toolchain. All names are patterns as in a shell."""

    # Folders and files that git does not track.
    dependency_folders: tuple[str, ...] = ()
    build_folders: tuple[str, ...] = ()
    """These count only if git ignores them, since source folders can have such names too."""
    package_folders: tuple[str, ...] = ()
    """Build folders that hold other people's packages. No build could make a missing file of these again."""
    tool_folders: tuple[str, ...] = ()
    """Build output and caches whose name alone says what they are."""
    dependency_marker: str | None = None
    """A file by which a dependency folder of any name is known."""
    build_marker: str | None = None
    """The same for a build folder, whose tool can tell which of its files are out of date."""
    intermediates: str | None = None
    """A regular expression for the paths in such a folder that only its tool reads. A later check may reuse them."""
    rebuilds_by_backdating: bool = False
    """Whether its build folder must be dated back as a whole, for what holds the checkout's path to be rebuilt."""
    generated: tuple[str, ...] = ()
    generated_from: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The endings of generated files, by the ending of the source file beside them."""
    compiles: tuple[str, ...] = ()
    """The source files of which its `products` are made."""
    products: tuple[str, ...] = ()
    """The build output that holds code of those files."""
    makes_native_code: bool = False
    """Whether programs and libraries of any name are among its products."""
    reports: tuple[str, ...] = ()
    """What its tests leave behind."""
    not_copied: tuple[str, ...] = ()
    # The sandbox.
    home_folders: tuple[str, ...] = ()
    """Its installations and package caches in the user's home folder. Never one that holds credentials."""
    offline_variables: Mapping[str, str] = field(default_factory=dict)
    prepare_home: Callable[[HomeSetup], None] | None = None
    # Commands.
    test_command: Detector | None = None
    manifests: tuple[str, ...] = ()
    lock_files: tuple[str, ...] = ()
    install_command: Detector | None = None
    """The command must run no script of the project's or of a package's."""
