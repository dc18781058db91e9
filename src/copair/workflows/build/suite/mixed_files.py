"""Joins two versions of a file that holds both what the code needs and what the checks do, such as package.json."""

import configparser
import io
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Table = dict[str, Any]

_PYTHON_TOOLS = ["pytest", "coverage", "tox", "mypy", "ruff", "pyright", "poe", "taskipy", "pdm.scripts", "hatch.envs"]
_CHECK_KEYS = {
    "package.json": ["scripts", "jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig"],
    "composer.json": ["scripts"],
    "deno.json": ["tasks", "test"],
    "pyproject.toml": [f"tool.{name}" for name in _PYTHON_TOOLS],
    "Cargo.toml": ["test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test"],
    "setup.cfg": ["tool:pytest", "coverage:run", "coverage:report", "tox:tox", "testenv", "flake8", "mypy"],
}
_RUST_TEST_MODULE = re.compile(r"(?ms)^#\[cfg\(test\)\]\s+(?:pub )?mod \w+(?:;| \{\}| \{.*?^\})\n?")


class _Format(NamedTuple):
    parse: Callable[[str], Any]
    write: Callable[[Table, str], str]
    """Takes the table, and a text whose layout to follow."""


def is_mixed(path: str) -> bool:
    return posixpath.basename(path) in _CHECK_KEYS or path.endswith(".rs")


def joined(path: str, *, code: str, checks: str) -> str:
    """Return the version `code` with the tests and the checks' settings of the version `checks`.

    An absent file is "". If either cannot be parsed, the result is all of `checks`.
    """
    if path.endswith(".rs"):
        return _joined_rust(code, checks)
    file_format = _FORMATS[posixpath.splitext(path)[1]]
    try:
        before, table, source = (_parse(file_format, text) for text in (code, code, checks))
    except (ValueError, RecursionError, configparser.Error):
        return checks
    for key in _CHECK_KEYS[posixpath.basename(path)]:
        _copy_key(key.split("."), source, table)
    # Writing a table loses its comments and layout, which a check may look at.
    if table == before:
        return code
    if table == source:
        return checks
    return file_format.write(table, code or checks)


def _joined_rust(code: str, checks: str) -> str:
    modules = _RUST_TEST_MODULE.findall(checks)
    if not code or not checks:  # the tests of a whole module come and go with it
        return code
    remaining = iter(modules)
    replaced = _RUST_TEST_MODULE.sub(lambda _: next(remaining, ""), code)
    if replaced != code:
        replaced = replaced.rstrip("\n") + "\n"
    return "\n".join([replaced, *remaining])


def _parse(file_format: _Format, text: str) -> Table:
    if not text:
        return {}
    table = file_format.parse(text)
    if not isinstance(table, dict):
        raise ValueError("not a table")
    return table


def _copy_key(key: list[str], source: Table, target: Table) -> None:
    """Make a nested key in `target` as it is in `source`, which may be absent."""
    name, *rest = key
    inner_source, inner_target = source.get(name, {}), target.get(name, {})
    if not rest:
        if name in source:
            target[name] = source[name]
        else:
            target.pop(name, None)
    elif isinstance(inner_source, dict) and isinstance(inner_target, dict):
        was_empty = not inner_target
        _copy_key(rest, inner_source, inner_target)
        if inner_target:
            target[name] = inner_target
        elif not was_empty:
            del target[name]


def _write_json(table: Table, like: str) -> str:
    indent = re.search(r"(?m)^[ \t]+", like)
    return json.dumps(table, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def _write_toml(table: Table, _like: str) -> str:
    return "\n".join(_toml_lines(table, header=[])) + "\n"


def _toml_lines(table: Table, header: list[str]) -> Iterator[str]:
    if header:
        yield f"[{'.'.join(map(_toml_key, header))}]"
    for key, value in table.items():
        if not isinstance(value, dict):
            yield f"{_toml_key(key)} = {_toml_value(value)}"
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _toml_lines(value, [*header, key])


def _toml_key(key: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", key):
        return key
    return _toml_value(key)


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml_key(key)} = {_toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return str(value)  # a number, a date or a time


def _ini_parser() -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    return parser


def _parse_ini(text: str) -> Table:
    parser = _ini_parser()
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _write_ini(table: Table, _like: str) -> str:
    parser, text = _ini_parser(), io.StringIO()
    parser.read_dict(table)
    parser.write(text)
    return text.getvalue()


_FORMATS = {
    ".json": _Format(json.loads, _write_json),
    ".toml": _Format(tomllib.loads, _write_toml),
    ".cfg": _Format(_parse_ini, _write_ini),
}
