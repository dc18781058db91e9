"""Tells source code from tests, documents and data, by its name."""

import posixpath

from copair.git.patterns import matcher

TESTS = [
    *("test/", "tests/", "Tests/", "*.Tests/", "spec/", "e2e/", "cypress/", "/t/", "**/src/*Test/"),
    *("__tests__/", "__snapshots__/", "__fixtures__/", "testdata/", "testFixtures/", "*.snap", "*.golden"),
    *("test_*.*", "*_test.*", "*_tests.*", "*_unittest.*", "*.test.*", "*.spec.*", "*.cy.*", "*_spec.rb"),
    *("/test.*", "tests.py", "tests.rs", "*.bats", "*.feature"),
    *(f"*{word}.{suffix}" for word in ("Test", "Tests") for suffix in ("java", "kt", "scala", "cs", "php", "swift")),
]
"""The usual paths of tests, as in .gitignore."""
_SUFFIXES = frozenset(
    """bash c cc cjs clj cpp cs cts cxx dart erl ex exs fs go groovy h hh hpp hs java jl js jsx kt kts lua m mjs ml mm
    mts php pl pm ps1 py pyx r rb rs scala sh sol sql svelte swift ts tsx vue zig zsh""".split()  # noqa: SIM905
)


def is_source_file(path: str) -> bool:
    _, suffix = posixpath.splitext(path)
    return suffix[1:].lower() in _SUFFIXES


def source_without_tests(paths: list[str]) -> list[str]:
    sources = list(filter(is_source_file, paths))
    if not sources:
        return []  # without the slow import that patterns need
    is_test = matcher(TESTS)
    return [path for path in sources if not is_test(path)]
