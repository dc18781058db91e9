"""Explains why a check fails on the user's own files, by what a workspace and its sandbox lack."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from copair.agents import drivers
from copair.base.folders import exists, find, is_file
from copair.base.secrets import is_secret_file
from copair.base.text import listed, one_line
from copair.sandbox import defaults
from copair.workspace.checks import CheckResult, describe_failures
from copair.workspace.toolchains import names, python
from copair.workspace.workspaces import Workspaces

MAX_LOG_BYTES = 500_000
_NEEDS_THE_NETWORK = (
    r"(?i)\bENOTFOUND|EAI_AGAIN|ENOTCACHED|name resolution|could not resolve host|nodename nor servname|GOPROXY=off"
    r"|network is unreachable|network (?:connectivity is|was) disabled|UnknownHostException|in offline mode|--offline"
)
_NEEDS_A_SERVICE = r"(?i)ECONNREFUSED|connection refused|could not connect to|cannot connect to the docker daemon"
_MISSING_PROGRAM = r"([\w./+-]+): (?:command )?not found$|^make\S*: ([\w.+-]+): No such file"
_MISSING_PACKAGE = r"No module named|Cannot find (?:module|package)"
_NOT_THERE = r"(?:no such file|not found|can.?t open|cannot open)"
_INSTALL_FIRST = "Install the project's dependencies in your checkout first, or give --setup the command for that."


def before_any_edit(workspaces: Workspaces, results: list[CheckResult]) -> str:
    """Return the sentences that say which checks fail on the user's own files, and why."""
    causes = dict.fromkeys(cause_of(workspaces, result) for result in results if result.blocks)
    return " ".join([_headline(results), *causes])


def tolerating(workspaces: Workspaces, results: list[CheckResult]) -> None:
    """Let the checks that fail before any edit go on failing, and say so in the job's notices."""
    notice = f"{before_any_edit(workspaces, results)} It is tolerated: still run and shown, but it proves nothing."
    # After a resume the causes may be worded differently, and one notice is enough.
    if not any(earlier.startswith(_headline(results)) for earlier in workspaces.state.notices):
        workspaces.add_notices(notice)
    workspaces.checks = replace(
        workspaces.checks, tolerated=[result.command for result in results if not result.passed]
    )


def cause_of(workspaces: Workspaces, result: CheckResult) -> str:
    """Return the likeliest reason why a check failed, with what to do about it."""
    if result.exit_code is None:
        return "It ran out of time. checks.timeout_seconds gives it longer."
    if result.rewrote and not result.tree:
        return f"It changes {listed(result.rewrote)} every time that it runs, so no version of them can be checked."
    output = result.output
    with suppress(OSError), result.log.open("rb") as log:
        output = log.read(MAX_LOG_BYTES).decode(errors="replace") + output
    text = f"{result.command}\n{output}"
    fallback = "Nothing in its output points to the workspace or the sandbox. See if it fails in your checkout too."
    return next(_causes(workspaces, text), fallback)


def _headline(results: list[CheckResult]) -> str:
    return f"Before any edit, {describe_failures(results)}"


def _causes(workspaces: Workspaces, text: str) -> Iterator[str]:
    yield from _missing_files(workspaces, text)
    yield from _inactive_virtualenv(workspaces, text)
    for program, line in _programs_not_found(text):
        yield _missing_program(workspaces, program, line)
    if not workspaces.checks.outside_sandbox:
        yield from _sandbox_limits(workspaces, text)
    if re.search(_MISSING_PACKAGE, text):
        yield f"A package that it imports is not installed. {_INSTALL_FIRST}"


def _programs_not_found(text: str) -> Iterator[tuple[str, str]]:
    """Yield each program that the shell or make could not find, with the line that says so."""
    for line in text.split("\n"):
        if found := re.search(_MISSING_PROGRAM, line):
            yield found[1] or found[2], line


def _missing_program(workspaces: Workspaces, program: str, line: str) -> str:
    """Return why the shell could not find a program, which it has said in `line`."""
    is_sandboxed = not workspaces.checks.outside_sandbox
    if "/" in program:
        if is_sandboxed and (hidden := next(_hidden_paths(workspaces, line), None)):
            return f"It runs {hidden}, which the sandbox hides. Pass its folder with --add-dir."
        return f"`{program}` is not installed. {_INSTALL_FIRST}"
    if is_sandboxed and (path := shutil.which(program)):
        return f"`{program}` needs files that the sandbox hides. Add their folder with --add-dir; it is at {path}."
    return f"`{program}` is not installed, or is not on PATH. {_INSTALL_FIRST}"


def _inactive_virtualenv(workspaces: Workspaces, text: str) -> Iterator[str]:
    virtualenv = python.own_virtualenv(workspaces.project.root / workspaces.checks.folder)
    if not virtualenv or "VIRTUAL_ENV" in os.environ:
        return
    activate = shlex.join([".", os.path.relpath(virtualenv / "bin/activate")])
    advice = f"Run `{activate}` before you start copair or its host."
    for program, _ in _programs_not_found(text):
        if "/" not in program and is_file(virtualenv / "bin" / program):
            yield f"`{program}` is in {virtualenv.name}, which is not active. {advice}"
    for module in re.findall(r"No module named '?(\w+)", text):
        if find(virtualenv, f"lib/python*/site-packages/{module}") and f"{virtualenv.name}/bin/" not in text:
            yield f"`{module}` is in {virtualenv.name}, which is not active. {advice}"


def _missing_files(workspaces: Workspaces, text: str) -> Iterator[str]:
    for path in workspaces.state.withheld:
        if not re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(path.rstrip('/')))}(?![\w-]|\.\w)", text):
            continue
        if is_secret_file(path):
            yield f'It needs {path}, a secret file. In your own config, checks.carry = ["{path}"] gives it that.'
        yield f"It needs {path}, which the settings under [workspace] leave out."
    root, added = workspaces.project.root, workspaces.context.permissions.add_dirs
    for sibling in _siblings_named(root, workspaces.checks.folder, text):
        if not any(sibling.is_relative_to(folder) for folder in added):
            yield f"It needs {sibling}, which is outside the project. Pass --add-dir {os.path.relpath(sibling)}."


def _siblings_named(root: Path, folder: str, text: str) -> Iterator[Path]:
    """Yield the folders beside the project that a text names, or that its manifests do where it names their package."""
    manifests = [path for path in find(root / folder, "*") if names.is_manifest(path.name) and is_file(path)]
    declared = "\n".join(path.read_text("utf-8", "replace") for path in manifests if not names.is_lock_file(path.name))
    for name in dict.fromkeys(re.findall(r"(?:\.\./|/files/)([\w-][\w.-]*)", f"{text}\n{declared}")):
        if name != root.name and (root.parent / name).is_dir() and name.replace("-", "_") in text.replace("-", "_"):
            yield root.parent / name


def _sandbox_limits(workspaces: Workspaces, text: str) -> Iterator[str]:
    if re.search(_NEEDS_A_SERVICE, text):
        yield "It connects to a service, which the sandbox keeps out of reach. Pass --checks-outside-sandbox."
    if re.search(_NEEDS_THE_NETWORK, text) and not workspaces.context.permissions.network:
        yield f"It needs the network, which the sandbox lacks. {_INSTALL_FIRST} Or pass --network."
    if written := re.search(r".*(?:Read-only file system|EROFS).*", text):
        yield f"It writes outside the project ({one_line(written[0], 150)}). Pass --checks-outside-sandbox."
    for path in _hidden_paths(workspaces, text):
        yield f"It reads {path}, which the sandbox hides. Pass its folder with --add-dir."
    withheld = os.environ.keys() - drivers.command_environment(sandboxed=True).keys()
    for name in sorted(withheld.intersection(re.findall(r"\b[A-Z][A-Z0-9_]{3,}\b", text))):
        yield f"It may need the variable {name}, which the sandbox withholds. Pass --checks-outside-sandbox."


def _hidden_paths(workspaces: Workspaces, text: str) -> Iterator[Path]:
    """Yield the files that a check could not find, though they exist outside the sandbox."""
    home, project = Path.home(), workspaces.project
    visible = [project.root, *defaults.readable_paths(os.environ.get("PATH", ""), project.checkouts())]
    visible += map(Path, workspaces.context.permissions.add_dirs)
    lines = [line for line in text.split("\n") if re.search(_NOT_THERE, line, re.IGNORECASE)]
    for named in re.findall(rf"(?<![\w.~-])(?:{re.escape(str(home))})?/[^\s:'\"]+", "\n".join(lines)):
        in_private_home = re.search(r"/home/(?!.*/home/)(.+)", named)
        if in_private_home and not named.startswith(str(home)) and exists(home / in_private_home[1]):
            path = home / in_private_home[1]
        else:
            path = Path(named)
        is_visible = any(path.is_relative_to(folder) for folder in visible) or "/workspaces/" in str(path)
        if exists(path) and not is_visible:
            yield path
