"""Collects the instructions that Claude Code and Codex would load by themselves, which copair keeps them from doing."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from copair.base.errors import Refused
from copair.config.project_files import DiskFiles, ProjectFiles

MAX_GUIDANCE_CHARACTERS = 64_000
MAX_IMPORT_DEPTH = 5
RULES_FOLDER = ".claude/rules"

_NAMES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "REVIEW.md")
_CODE = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`")
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^\s,"'{}])+""")


class Guidance(NamedTuple):
    text: str
    notices: list[str]
    files: list[str]
    """The project's files from which it was taken."""


def for_reviewer(files: ProjectFiles, from_settings: str, changed: Sequence[str]) -> Guidance:
    """Return the guidance at the top and in the folders above the changed files."""
    collector = _Collector()
    collector.add_text("the review settings", from_settings)
    folders = _folders_above(changed)
    for folder in folders:
        collector.add_folder(files, folder, also="REVIEW.md")
    for path in _rule_files(files, folders):
        if _rule_applies(collector.read(files, path), changed):
            collector.add_file(files, path)
    return collector.result()


def for_writer(root: Path, scope: Sequence[str], claude_home: Path) -> Guidance:
    """Return the project's guidance, and then the user's own. A writer may edit any file, so it gets every rule."""
    collector = _Collector()
    files = DiskFiles(root)
    folders = _folders_above(scope)
    for folder in folders:
        collector.add_folder(files, folder, also="CLAUDE.local.md")
    for path in _rule_files(files, folders):
        collector.add_file(files, path)

    anywhere = DiskFiles(Path("/"))  # the user's own files may import from any folder
    user_rules = [f"/{path}" for path in anywhere.files_below([str(claude_home / "rules")]) if path.endswith(".md")]
    for path in (str(claude_home / "CLAUDE.md"), *user_rules):
        collector.add_file(anywhere, path)
    return collector.result()


def is_guidance_file(path: str) -> bool:
    """Tell whether an agent would load this file because of its name."""
    return posixpath.basename(path) in _NAMES or f"/{RULES_FOLDER}/" in f"/{path}"


class _Collector:
    def __init__(self) -> None:
        self._source_of: dict[str, str] = {}  # by content, since CLAUDE.md is often a copy of AGENTS.md
        self._files: list[str] = []
        self._notices: list[str] = []

    def add_text(self, source: str, text: str) -> None:
        if text.strip():
            self._source_of.setdefault(text.strip(), source)

    def add_folder(self, files: ProjectFiles, folder: PurePosixPath, also: str) -> None:
        self.add_file(files, str(folder / also))
        if not self.add_file(files, str(folder / "AGENTS.override.md")):  # Codex takes it in place of AGENTS.md
            self.add_file(files, str(folder / "AGENTS.md"))
        self.add_file(files, str(folder / "CLAUDE.md"))
        self.add_file(files, str(folder / ".claude/CLAUDE.md"))

    def add_file(self, files: ProjectFiles, path: str, depth: int = 0) -> bool:
        """Add a file and those that it imports. Return whether it has any text."""
        text = self.read(files, path)
        if not text.strip():
            return False
        real = files.real_path(path)
        if real in self._files:
            return True
        self._files.append(real)
        self.add_text(path, text)
        if depth < MAX_IMPORT_DEPTH:
            for target in _imports(text):
                self._add_import(files, path, target, depth + 1)
        return True

    def read(self, files: ProjectFiles, path: str) -> str:
        try:
            return files.read(path) or ""
        except Refused as refusal:
            self._notices.append(f"{refusal.message} Its guidance was left out.")
            return ""

    def result(self) -> Guidance:
        text = "\n\n".join(f"From {source}:\n{content}" for content, source in self._source_of.items())
        notices = list(dict.fromkeys(self._notices))
        if len(text) > MAX_GUIDANCE_CHARACTERS:
            notices.append(f"The project's guidance was cut to its first {MAX_GUIDANCE_CHARACTERS:,} characters.")
            text = f"{text[:MAX_GUIDANCE_CHARACTERS]}\n({notices[-1]})"
        return Guidance(text, notices, self._files)

    def _add_import(self, files: ProjectFiles, importer: str, target: str, depth: int) -> None:
        is_users_own = importer.startswith("/")
        if target.startswith("~/"):
            if is_users_own:
                self.add_file(files, str(Path.home() / target[2:]), depth)
            else:
                self._notices.append(f"{importer} imports {target}, which is outside the project. It was left out.")
            return
        if target.startswith("/") and not is_users_own:
            return
        real_importer = posixpath.join("/" if is_users_own else "", files.real_path(importer))
        for beside in (importer, real_importer):
            if self.add_file(files, posixpath.normpath(posixpath.join(posixpath.dirname(beside), target)), depth):
                return


def _folders_above(paths: Iterable[str]) -> list[PurePosixPath]:
    return sorted({folder for path in paths for folder in PurePosixPath(path).parents} | {PurePosixPath()})


def _rule_files(files: ProjectFiles, folders: list[PurePosixPath]) -> list[str]:
    found = files.files_below([str(folder / RULES_FOLDER) for folder in folders])
    return [path for path in found if path.endswith(".md")]


def _imports(text: str) -> list[str]:
    """Return what each `@path` outside code names, without the punctuation of its sentence or a `#fragment`."""
    mentions = _IMPORT.findall(_CODE.sub(" ", text))
    targets = [mention.replace("\\ ", " ").partition("#")[0].rstrip(".,;:!?)") for mention in mentions]
    return [target for target in dict.fromkeys(targets) if target and target.isprintable()]


def _rule_applies(text: str, changed: Sequence[str]) -> bool:
    """Tell whether a changed file may match the `paths` in a rule's front matter. In doubt, it does."""
    from copair.base import front_matter  # few projects have rules

    paths = " ".join(front_matter.split(text).fields.get("paths", []))
    globs = _GLOB.findall(paths.removeprefix("[").removesuffix("]"))
    # Braces and brackets match anything here, and a pattern may match at any depth.
    loose = [re.sub(r"\{.*\}|\[.*\]|\*\*/|^\.?/", "*", glob) for glob in globs]
    return not loose or any(fnmatchcase(file, f"*{pattern}*") for pattern in loose for file in changed)
