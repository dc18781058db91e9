"""What a project tells the agents that work on it."""

from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from copair.config.layers import MAX_FILE_BYTES
from copair.secrets import is_secret_file
from copair.text import decode

GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_GUIDANCE_CHARACTERS = 64_000

ReadFile = Callable[[str], bytes | None]


def disk_reader(root: Path) -> ReadFile:
    def read(path: str) -> bytes | None:
        file = (root / path).resolve()
        fit = file.is_relative_to(root) and file.is_file() and not is_secret_file(str(file))
        return file.read_bytes() if fit and file.stat().st_size <= MAX_FILE_BYTES else None

    return read


def project_guidance(read: ReadFile, from_settings: str, changed: Iterable[str]) -> tuple[str, list[str]]:
    """The guidance at the top and in the folders above the changed files, and a notice if it had to be cut."""
    folders = {folder for path in changed for folder in PurePosixPath(path).parents} | {PurePosixPath()}
    sources = {from_settings.strip(): "the review settings"}
    for path in (str(folder / name) for folder in sorted(folders) for name in GUIDANCE_FILES):
        if data := read(path):
            sources.setdefault(decode(data).replace("\r\n", "\n").strip(), path)  # one is often a link to the other
    text = "\n\n".join(f"From {source}:\n{words}" for words, source in sources.items() if words)
    if len(text) <= MAX_GUIDANCE_CHARACTERS:
        return text, []
    notice = f"The project's guidance was cut to its first {MAX_GUIDANCE_CHARACTERS:,} characters."
    return f"{text[:MAX_GUIDANCE_CHARACTERS]}\n({notice})", [notice]
