"""Splits a change into its tests and its code, and makes the two trees that have only one of those."""

import posixpath
import re
from collections import Counter
from typing import NamedTuple

from copair.base.text import storable
from copair.git.change import ChangedFile, Version, changed_files
from copair.git.patterns import matcher
from copair.git.store import SUBMODULE_MODE, Blobs, Store
from copair.git.trees import edited_tree
from copair.workflows.build.suite import mixed_files, paths
from copair.workflows.review.change.source_files import TESTS
from copair.workspace.check_options import JobChecks

_SWITCHES_OFF = re.compile(r"(?i)skip|exclude|disable|ignore|enabled|will_fail")


class Variant(NamedTuple):
    """A tree to run the checks on, and the files that are the reason for it."""

    tree: str
    files: list[str]


class Split(NamedTuple):
    old_tests: Variant | None
    """The new code with the old tests, if the change edits or deletes a test, or changes what the checks do."""
    new_tests: Variant | None
    """The old code with the new tests, if the change adds to the tests."""


def split_change(store: Store, base: str, tree: str, checks: JobChecks) -> Split:
    entries = changed_files(store, base, tree, renames=False)
    with store.blobs() as blobs:
        splitter = _Splitter(store, blobs, base, checks)
        return Split(splitter.old_tests(tree, entries), splitter.new_tests(entries))


class _Splitter:
    def __init__(self, store: Store, blobs: Blobs, base: str, checks: JobChecks) -> None:
        self._store = store
        self._blobs = blobs
        self._base = base
        exceptions = [pattern for pattern in checks.tests if pattern.startswith("!")]
        self._is_test = matcher([*TESTS, *checks.tests])
        self._is_setting = matcher([*paths.SETTINGS, *exceptions])
        self._is_build_file = matcher(paths.BUILD_FILES)
        self._is_excepted = matcher([pattern.removeprefix("!") for pattern in exceptions])
        commands = [command.replace(f"{store.root}/", "/") for command in checks.commands]
        self._scripts = {path.lstrip("/") for path in paths.scripts_of(commands, checks.folder, self._text_in_base)}

    def old_tests(self, tree: str, entries: list[ChangedFile]) -> Variant | None:
        restored: dict[str, Version | None] = {}
        added_tests = []
        registered = ""
        for entry in entries:
            if self._defines_checks(entry.path):
                restored[entry.path] = entry.old
            elif self._is_test(entry.path) and not entry.old:
                added_tests.append(entry.path)
            elif self._is_test(entry.path) or self._drops_tests(entry):
                restored[entry.path] = entry.old
            elif self._is_build_file(entry.path):
                registered += self._text(entry.new)
            elif (version := self._joined(entry.path, code=entry.new, checks=entry.old)) != entry.new:
                restored[entry.path] = version
        if not restored:
            return None
        # A new test may need a new fixture, so it goes too, unless a build file that stays would miss it.
        absent = dict.fromkeys(path for path in added_tests if posixpath.basename(path) not in registered)
        return Variant(self._with(tree, restored | absent), _names(list(restored)))

    def new_tests(self, entries: list[ChangedFile]) -> Variant | None:
        taken: dict[str, Version | None] = {}
        tests = []
        for entry in entries:
            if self._is_test(entry.path) or self._defines_checks(entry.path) or self._is_build_file(entry.path):
                version = entry.new
            else:
                version = self._joined(entry.path, code=entry.old, checks=entry.new)
            if version == entry.old:
                continue
            taken[entry.path] = version
            if (self._is_test(entry.path) and not self._is_setting(entry.path)) or entry.path.endswith(".rs"):
                tests.append(ChangedFile(entry.old, version))
        # A line that has only moved, as in a renamed file, is no new test.
        added = self._lines([test.new for test in tests]) - self._lines([test.old for test in tests])
        files = [test.path for test in tests if added & (self._lines([test.new]) - self._lines([test.old]))]
        if not files:
            return None
        return Variant(self._with(self._base, taken), _names(files))

    def _defines_checks(self, path: str) -> bool:
        return self._is_setting(path) or (path in self._scripts and not self._is_excepted(path))

    def _drops_tests(self, entry: ChangedFile) -> bool:
        """Tell whether an edit to a build file looks as if it runs fewer tests."""
        if not self._is_build_file(entry.path) or not entry.old or self._is_excepted(entry.path):
            return False
        old, new = self._lines([entry.old]), self._lines([entry.new])
        return any("test" in line.lower() for line in old - new) or any(map(_SWITCHES_OFF.search, new - old))

    def _joined(self, path: str, *, code: Version | None, checks: Version | None) -> Version | None:
        """Return the version `code`, with whatever tests and settings of the checks the version `checks` has."""
        if not mixed_files.is_mixed(path) or self._is_excepted(path):
            return code
        code_text, checks_text = self._text(code), self._text(checks)
        text = mixed_files.joined(path, code=code_text, checks=checks_text)
        if text == code_text:
            return code
        if text == checks_text:
            return checks
        object_id = self._store.line("hash-object", "-w", "--stdin", stdin=text.encode(errors="surrogateescape"))
        return Version(path, "100644", object_id)

    def _with(self, tree: str, versions: dict[str, Version | None]) -> str:
        add = [version for version in versions.values() if version]
        return edited_tree(self._store, tree, add=add, remove=[path for path in versions if not versions[path]])

    def _lines(self, versions: list[Version | None]) -> Counter[str]:
        lines = (line.strip() for version in versions for line in self._text(version).split("\n"))
        return Counter(filter(None, lines))

    def _text(self, version: Version | None) -> str:
        """Return a file's text, or "" if there is no such file or it is too large to be edited here."""
        if not version or version.mode == SUBMODULE_MODE:
            return ""
        blob = self._blobs.read(version.object_id)
        if blob.too_large:
            return ""
        return blob.data.decode(errors="surrogateescape")

    def _text_in_base(self, path: str) -> str:
        if path.startswith(("/", "..")):  # git gives up at a path outside the project
            return ""
        blob = self._blobs.read_path(self._base, path)
        return blob.data.decode(errors="replace") if blob else ""


def _names(files: list[str]) -> list[str]:
    return sorted(map(storable, files))
