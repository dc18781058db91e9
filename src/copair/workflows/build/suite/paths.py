"""Tells by their paths which files decide what the checks do. Patterns are as in .gitignore."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator

SETTINGS = [
    *("Makefile", "makefile", "GNUmakefile", "*.mk", "justfile", "Justfile", "Taskfile.y*ml", "Rakefile"),
    *("conftest.py", "sitecustomize.py", "**/test*/**/__init__.py", "pytest.ini", ".pytest.ini", "pytest.toml"),
    *(".pytest.toml", "tox.ini", "tox.toml", "noxfile.py", ".coveragerc"),
    *("mypy.ini", ".mypy.ini", "ruff.toml", ".ruff.toml", ".flake8", "pyrightconfig.json"),
    *("jest.config.*", "jest.setup.*", "setupTests.*", "__mocks__/", "vitest.*", "vite.config.*", ".mocharc*"),
    *("ava.config.*", "karma.conf.*", "playwright.config.*", "cypress.config.*", "bunfig.toml", ".nycrc*", ".c8rc*"),
    *("eslint.config.*", ".eslintrc*", ".eslintignore", ".npmrc"),
    *("main_test.go", ".golangci.*", "**/.cargo/config*", "nextest.toml", ".rspec", "phpunit.xml*"),
]
"""A new file of these can switch the old tests off, which a new test is not expected to."""
BUILD_FILES = ["CMakeLists.txt", "meson.build", "BUILD", "BUILD.bazel", "pom.xml", "build.gradle", "build.gradle.kts"]
"""These list the source as well as the tests, and the two cannot be separated."""

_RUNS_NEXT_WORD = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|tsx|bun|ruby|perl|php|run|exec|env|source|\.|then|do")
_RUNS_NO_FILE = {"-m", "-n", "--check"}
_ASSIGNMENT = re.compile(r"\w+=.*")
_ABOUT_CHECKS = re.compile(r"(?i)(^|[/._-])(tests?|checks?|ci|lint|verify)([/._-]|$)")


def scripts_of(commands: list[str], folder: str, read: Callable[[str], str]) -> set[str]:
    """Return the paths of the scripts that these commands run, from the project's top.

    A script, a Makefile or package.json also runs the code under test. So of what those run in turn, only the scripts
    that are named for testing count.
    """
    scripts = {path for command in commands for path in _programs(command, folder)}
    callers = [*scripts, *(posixpath.join(folder, name) for name in ("Makefile", "package.json"))]
    while callers:
        caller = callers.pop()
        text = read(caller)
        if caller.endswith(".json"):
            text = "\n".join(re.findall(r':\s*"((?:[^"\\]|\\.)*)"', text))
        called = set(filter(_ABOUT_CHECKS.search, _programs(text, folder))) - scripts
        scripts |= called
        callers += called
    return scripts


def _programs(script: str, folder: str) -> Iterator[str]:
    """Yield the words that a shell script runs, as paths. A file that is only an argument is not among them."""
    for line in script.split("\n"):
        current_folder = folder
        for words in _simple_commands(line):
            if words[0] == "cd":
                current_folder = posixpath.join(current_folder, words[-1])
                continue
            is_run = True
            for word in words:
                if word in _RUNS_NO_FILE:
                    is_run = False
                if word.startswith("-") or _ASSIGNMENT.fullmatch(word):
                    continue
                if is_run or (word.startswith("./") and words[0] == "timeout"):
                    yield posixpath.normpath(posixpath.join(current_folder, word))
                is_run = bool(_RUNS_NEXT_WORD.fullmatch(posixpath.basename(word)))


def _simple_commands(line: str) -> Iterator[list[str]]:
    for command in re.split(r"[;&|()]+", line):
        try:
            words = shlex.split(command.strip().lstrip("@"), comments=True)
        except ValueError:  # the split fell inside quotes
            continue
        if words:
            yield words
