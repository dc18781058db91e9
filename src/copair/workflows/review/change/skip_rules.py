"""The rules by which a changed file is skipped for its name or its kind."""

import posixpath
import re
from collections.abc import Callable

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file, mask
from copair.base.text import one_line, storable
from copair.git.change import ChangedFile
from copair.git.snapshot import Skipped
from copair.git.store import LINK_MODE, SUBMODULE_MODE, Store

LOCK_FILES = {
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "packages.lock.json",
    "gradle.lockfile",
    "Package.resolved",
    ".terraform.lock.hcl",
    "pylock.toml",
}


def exclusion_matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise Refused(f"review.exclude takes patterns as in .gitignore. {error}.") from error


def as_reported(skipped: Skipped, is_excluded: Callable[[str], bool]) -> Skipped:
    """Return a skipped file as the result lists it. An excluded nested repository or submodule need not be read."""
    if not skipped.by_rule and is_excluded(skipped.file + "/"):
        return Skipped(storable(skipped.file), "excluded")
    return Skipped(storable(skipped.file), skipped.reason, skipped.by_rule)


def skipped_by_name(
    entry: ChangedFile, is_excluded: Callable[[str], bool], generated: dict[str, str]
) -> Skipped | None:
    paths = [version.path for version in entry.versions]
    if any(is_secret_file(path, tracked=True) for path in paths):
        return Skipped(entry.path, "secret")
    # To move a file into an excluded folder is still a change to the file that it was.
    if all(map(is_excluded, paths)):
        return Skipped(entry.path, "excluded")
    if all(path.endswith(".lock") or posixpath.basename(path) in LOCK_FILES for path in paths):
        return Skipped(entry.path, "lock file")
    if entry.path in generated:
        return Skipped(entry.path, generated[entry.path])
    if any(version.mode == SUBMODULE_MODE for version in entry.versions):
        return Skipped(entry.path, "submodule", by_rule=False)
    return None


def skipped_link(store: Store, tree: str, entry: ChangedFile, *, target: str) -> Skipped | None:
    """Skip a new link that leads nowhere in the project. The list of files shows its target, which is all it holds."""
    if entry.old or not entry.new or entry.new.mode != LINK_MODE:
        return None
    destination = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), target))
    if not destination.startswith(("/", "..")) and store.git("ls-tree", tree, "--", destination):
        return None
    return Skipped(entry.path, f"link to {one_line(mask(target), 200)}, which is not in the project")
