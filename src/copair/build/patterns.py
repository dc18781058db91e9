"""A scope: the paths that may change, as patterns in the syntax of .gitignore."""

from collections.abc import Callable
from contextlib import suppress

from pathspec import GitIgnoreSpec

EVERYTHING = "**"


def matcher(patterns: list[str]) -> Callable[[str], bool]:
    """A malformed pattern matches nothing, as in git."""
    valid = []
    for pattern in map(_normal, patterns):
        with suppress(ValueError):
            GitIgnoreSpec.from_lines([pattern])
            valid.append(pattern)
    spec = GitIgnoreSpec.from_lines(valid)
    # A path such as app/[id]/page.tsx means itself, though it reads as a pattern.
    return lambda path: spec.match_file(path) or path in patterns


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
