"""The project's own word on how to review it. It comes from the base, so that no change instructs its own reviewer."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from copair.config.layers import PROJECT_FILE, Settings, user_file
from copair.errors import Refused
from copair.git.store import MAX_FILE_BYTES, Store
from copair.secrets import is_secret_file
from copair.text import decode, listed

GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_GUIDANCE_CHARACTERS = 64_000

ReadFile = Callable[[str], bytes | None]


@contextmanager
def files_of(store: Store, commit: str | None) -> Iterator[ReadFile]:
    """Reads the files of a commit or, with none, those on disk."""
    if commit:
        with store.blobs(follow_links=True) as blobs:
            yield partial(blobs.read_path, commit)
    else:
        yield partial(_read_from_disk, store.root)


def project_guidance(read: ReadFile, settings: Settings, changed: Iterable[str]) -> tuple[str, list[str]]:
    """The guidance at the top and in the folders above the changed files, and a notice if it had to be cut."""
    folders = {folder for path in changed for folder in PurePosixPath(path).parents} | {PurePosixPath()}
    sources = {settings.values.review.guidance.strip(): "the review settings"}
    for path in (str(folder / name) for folder in sorted(folders) for name in GUIDANCE_FILES):
        if data := read(path):
            sources.setdefault(decode(data).replace("\r\n", "\n").strip(), path)  # one is often a link to the other
    text = "\n\n".join(f"From {source}:\n{words}" for words, source in sources.items() if words)
    if len(text) <= MAX_GUIDANCE_CHARACTERS:
        return text, []
    notice = f"The project's guidance was cut to its first {MAX_GUIDANCE_CHARACTERS:,} characters."
    return text[:MAX_GUIDANCE_CHARACTERS], [notice]


def lens_prompt(read: ReadFile, settings: Settings, name: str) -> str:
    """A lens's file is looked for beside the settings that name it."""
    lenses = settings.values.lenses
    if name not in lenses:
        raise Refused(
            f"There is no lens {name!r}. Choose from {listed(sorted(lenses), 20)}. "
            f"A lens in {PROJECT_FILE} counts once it is in the base of the change."
        )
    path, origin = lenses[name].prompt, settings.origin(f"lenses.{name}.prompt")
    if origin.layer == "project":
        data = None if is_secret_file(path) or ".." in path.split("/") else read(str(PurePosixPath(path)))
    else:
        folder = Path(__file__).with_name("lenses") if origin.layer == "default" else user_file().parent
        file = folder / Path(path).expanduser()
        data = file.read_bytes() if file.is_file() else None
    if not data:
        raise Refused(f"{origin.name}: the prompt of the lens {name!r}, {path}, is missing or empty.")
    return decode(data).replace("\r\n", "\n")


def changed_guidance(settings: Settings, changed: Iterable[str]) -> list[str]:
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


def _read_from_disk(root: Path, path: str) -> bytes | None:
    file = (root / path).resolve()
    fit = file.is_relative_to(root) and file.is_file() and not is_secret_file(str(file))
    return file.read_bytes() if fit and file.stat().st_size <= MAX_FILE_BYTES else None
