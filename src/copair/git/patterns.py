"""Patterns in the syntax of .gitignore, such as a build's scope."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

EVERYTHING = "**"


def matcher(patterns: list[str]) -> Callable[[str], bool]:
    """Return a function that tells whether a path matches. A malformed pattern matches nothing, as in git."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    valid = []
    for pattern in map(_normalize, patterns):
        with suppress(ValueError):
            GitIgnoreSpec.from_lines([pattern])
            valid.append(pattern)
    spec = GitIgnoreSpec.from_lines(valid)
    # A path such as app/[id]/page.tsx means itself, though it reads as a pattern.
    return lambda path: spec.match_file(path) or path in patterns


def relative_to_root(pattern: str, folder: str) -> str:
    """Return a pattern that was written in `folder` as it would be written at the project's top."""
    if not folder:
        return pattern
    pattern = _normalize(pattern)
    negation = "!" if pattern.startswith("!") else ""
    body = pattern.removeprefix("!")
    is_anchored = "/" in body.rstrip("/") or body.rstrip("/") in (EVERYTHING, "..")
    if not is_anchored:
        body = f"**/{body}"
    escaped_folder = re.sub(r"[\\*?\[]", r"\\\g<0>", folder)
    path = posixpath.normpath(f"{escaped_folder}/{body}")
    if path == ".":
        return negation + EVERYTHING
    if "/" not in path:
        path = f"/{path}"  # or it would match at any depth
    if pattern.endswith("/"):
        path += "/"
    return negation + path


def matches_everything(patterns: list[str]) -> bool:
    return any(map(matcher(patterns), ("any-folder/any-name.any", "any-name.any")))


def risky_paths(scope: list[str], risky: list[str], existing: list[str]) -> list[str]:
    """Return the risky paths in a scope, among the existing files and the paths that the scope itself names."""
    in_scope, is_risky = matcher(scope), matcher(risky)
    named = [pattern for pattern in map(_normalize, scope) if not pattern.startswith("!")]
    return [path for path in (*named, *filter(in_scope, existing)) if is_risky(path.lstrip("/"))]


def _normalize(pattern: str) -> str:
    pattern = pattern.strip()
    if pattern in (".", "./", "/"):
        return EVERYTHING
    if pattern.startswith("./"):
        return pattern.removeprefix(".")
    return pattern
