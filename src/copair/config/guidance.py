"""Collects a project's instructions for agents, from AGENTS.md, CLAUDE.md and the review settings."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file
from copair.base.text import read_text

GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_GUIDANCE_CHARACTERS = 64_000

ReadFile = Callable[[str], str | None]
"""Returns the text of a project's file, or None if there is none to show. Refuses one that is binary or too large."""


def disk_reader(root: Path) -> ReadFile:
    """Return a reader of the files below `root` that shows no secret file and follows no link out."""

    def read(path: str) -> str | None:
        file = Path(os.path.realpath(root / path))
        if not file.is_relative_to(root) or not file.is_file() or is_secret_file(str(file)):
            return None
        return read_text(file)

    return read


def project_guidance(read: ReadFile, from_settings: str, changed: Iterable[str]) -> tuple[str, list[str]]:
    """Return the guidance at the top and in the folders above the changed files, and notices of what is left out."""
    folders = {folder for path in changed for folder in PurePosixPath(path).parents} | {PurePosixPath()}
    paths = [str(folder / name) for folder in sorted(folders) for name in GUIDANCE_FILES]
    # Keyed by content, since CLAUDE.md is often a link to AGENTS.md.
    source_of = {from_settings.strip(): "the review settings"}
    notices = []
    for path in paths:
        try:
            content = read(path) or ""
        except Refused as refusal:
            notices.append(f"{refusal.message} Its guidance was left out.")
            continue
        source_of.setdefault(content.strip(), path)
    text = "\n\n".join(f"From {source}:\n{content}" for content, source in source_of.items() if content)
    if len(text) > MAX_GUIDANCE_CHARACTERS:
        notices.append(f"The project's guidance was cut to its first {MAX_GUIDANCE_CHARACTERS:,} characters.")
        text = f"{text[:MAX_GUIDANCE_CHARACTERS]}\n({notices[-1]})"
    return text, notices
