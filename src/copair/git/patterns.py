"""Patterns in the syntax of .gitignore, such as a build's scope."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

EVERYTHING = "**"


def matcher(patterns: list[str]) -> Callable[[str], bool]:
    """A malformed pattern matches nothing, as in git."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    valid = []
    for pattern in map(_normal, patterns):
        with suppress(ValueError):
            GitIgnoreSpec.from_lines([pattern])
            valid.append(pattern)
    spec = GitIgnoreSpec.from_lines(valid)
    # A path such as app/[id]/page.tsx means itself, though it reads as a pattern.
    return lambda path: spec.match_file(path) or path in patterns


def from_the_top(pattern: str, folder: str) -> str:
    """Return a pattern that was written in `folder` as it would be written at the project's top."""
    if not folder:
        return pattern
    pattern = _normal(pattern)
    negation, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    is_anchored = "/" in body.rstrip("/") or body.rstrip("/") in (EVERYTHING, "..")
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", folder)
    path = posixpath.normpath(f"{escaped}/{body}" if is_anchored else f"{escaped}/**/{body}")
    if path == ".":
        return negation + EVERYTHING
    return f"{negation}{'' if '/' in path else '/'}{path}{'/' if body.endswith('/') else ''}"


def matches_everything(patterns: list[str]) -> bool:
    return any(map(matcher(patterns), ("any-folder/any-name.any", "any-name.any")))


def risky_paths(scope: list[str], risky: list[str], existing: list[str]) -> list[str]:
    """Among the files that there are, and those that the scope spells out."""
    in_scope, is_risky = matcher(scope), matcher(risky)
    named = [pattern for pattern in map(_normal, scope) if not pattern.startswith("!")]
    return [path for path in (*named, *filter(in_scope, existing)) if is_risky(path.lstrip("/"))]


def _normal(pattern: str) -> str:
    pattern = pattern.strip()
    return EVERYTHING if pattern in (".", "./", "/") else pattern[1:] if pattern.startswith("./") else pattern
