"""What a project tells the agents that work on it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file
from copair.base.text import read_text

GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_GUIDANCE_CHARACTERS = 64_000

ReadFile = Callable[[str], str | None]
"""None if the project has no such file to show. One that is too large, or not text, is refused."""


def disk_reader(root: Path) -> ReadFile:
    def read(path: str) -> str | None:
        file = Path(os.path.realpath(root / path))
        fit = file.is_relative_to(root) and file.is_file() and not is_secret_file(str(file))
        return read_text(file) if fit else None

    return read


def project_guidance(read: ReadFile, from_settings: str, changed: Iterable[str]) -> tuple[str, list[str]]:
    """The guidance at the top and in the folders above the changed files, and notices of what is left out."""
    folders = {folder for path in changed for folder in PurePosixPath(path).parents} | {PurePosixPath()}
    sources, notices = {from_settings.strip(): "the review settings"}, []
    for path in (str(folder / name) for folder in sorted(folders) for name in GUIDANCE_FILES):
        try:
            sources.setdefault((read(path) or "").strip(), path)  # one is often a link to the other
        except Refused as unfit:
            notices.append(f"{unfit.message} Its guidance was left out.")
    text = "\n\n".join(f"From {source}:\n{words}" for words, source in sources.items() if words)
    if len(text) > MAX_GUIDANCE_CHARACTERS:
        notices.append(f"The project's guidance was cut to its first {MAX_GUIDANCE_CHARACTERS:,} characters.")
        text = f"{text[:MAX_GUIDANCE_CHARACTERS]}\n({notices[-1]})"
    return text, notices
