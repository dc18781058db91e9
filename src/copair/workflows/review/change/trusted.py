"""Reads a project's settings, lenses and guidance from the base, so that no change instructs its own reviewer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file
from copair.base.text import listed, read_text
from copair.config import layers
from copair.config.guidance import is_guidance_file
from copair.config.layers import PROJECT_FILE, Settings, user_file
from copair.config.project_files import DiskFiles, ProjectFiles
from copair.git import revisions
from copair.git.store import Store
from copair.workflows.review.change.commit_files import CommitFiles
from copair.workflows.review.change.scope import Scope

MAX_LENS_CHARACTERS = 64_000


def trusted_commit(store: Store, scope: Scope) -> str | None:
    """Return the base to read from. Whole files have none of their own, so they take that of the work in progress."""
    if not scope.whole_files:
        return scope.base_tree
    head = revisions.head(store)
    if not head:
        return None
    try:
        return revisions.default_base(store, head).commit
    except Refused:
        return head


def settings_of(store: Store, files: ProjectFiles, changed: list[str]) -> tuple[Settings, list[str]]:
    """Return the base's settings, and any notice. A mistake in them must not stop the review of its fix."""
    try:
        text = files.read(PROJECT_FILE)
        return layers.load_with(store.project, text, f"{PROJECT_FILE} in the base of the change"), []
    except Refused as mistake:
        if PROJECT_FILE not in changed:
            raise
        return layers.load_with(store.project, None, ""), [f"{mistake.message} That file was ignored."]


@contextmanager
def files_of(store: Store, commit: str | None) -> Iterator[ProjectFiles]:
    """Yield a commit's files or, with no commit, those on disk."""
    if commit:
        with store.blobs() as blobs:
            yield CommitFiles(store, blobs, commit)
    else:
        yield DiskFiles(store.root)


def lens_prompt(files: ProjectFiles, settings: Settings, name: str) -> str:
    """Return a lens's prompt, whose file is looked for beside the settings that name it."""
    path = settings.lens(name).prompt
    origin = settings.origin(f"lenses.{name}.prompt")
    text = _read_lens_file(files, path, origin.layer)
    if not text or not text.strip():
        raise Refused(f"{origin.name}: the prompt of the lens {name!r}, {path}, is missing or empty.")
    if len(text) > MAX_LENS_CHARACTERS:
        raise Refused(f"The prompt of the lens {name!r}, {path}, is over {MAX_LENS_CHARACTERS:,} characters.")
    return text


def _read_lens_file(files: ProjectFiles, path: str, layer: str) -> str | None:
    if layer == "project":
        if is_secret_file(path) or ".." in path.split("/"):
            return None
        return files.read(str(PurePosixPath(path)))
    if path.startswith("~"):
        file = layers.resolve_user_path(path)
    elif layer == "default":
        file = Path(__file__).parents[1] / "lenses" / path
    else:
        file = user_file().parent / path
    if not file.exists():
        return None
    return read_text(file)


def changed_guidance(settings: Settings, changed: Iterable[str], loaded: list[str]) -> list[str]:
    """Return a notice if the change edits files that would steer its own review."""
    lenses = {
        lens.prompt
        for name, lens in settings.values.lenses.items()
        if settings.origin(f"lenses.{name}.prompt").layer == "project"
    }
    steering = {PROJECT_FILE, *lenses, *loaded}
    files = sorted({path for path in changed if path in steering or is_guidance_file(path)})
    if not files:
        return []
    return [f"The change's own {listed(files)} differs from the base. Guidance and settings were taken from the base."]
