"""Reads the host's event, and decides with the standard library alone whether there is anything to do."""

import json
import os
import sys
from io import BytesIO

TYPE_CHECKING = False  # as typing has it, which is slow to import
if TYPE_CHECKING:
    from typing import BinaryIO

MAX_EVENT_BYTES = 50_000_000


def main() -> None:
    if output := answer(sys.argv[1:], sys.stdin.buffer if sys.stdin else BytesIO()):
        print(json.dumps(output), flush=True)


def answer(arguments: list[str], stdin: "BinaryIO") -> dict[str, object] | None:
    """It never breaks a session: on any fault the session may stop, and the user is told why."""
    try:
        return _respond(arguments, stdin)
    except BaseException as error:
        return {"systemMessage": f"copair's hook failed, so it lets the session stop: {_describe(error)}"}


def _respond(arguments: list[str], stdin: "BinaryIO") -> dict[str, object] | None:
    if os.environ.get("COPAIR_JOB"):
        return None
    host = "=".join(arguments).removeprefix("--host=")
    if host not in ("claude", "codex"):
        raise ValueError("it is run by a host, as `copair-hook --host claude|codex`, with the event on stdin")
    event = _read_event(stdin)
    if not (session := event.get("session_id")) or event.get("agent_id"):
        return None
    # The session may have moved to another folder since it began, or into a repository inside its own.
    starts = (str(event.get("cwd") or os.getcwd()), os.environ.get("CLAUDE_PROJECT_DIR"))
    chains = [_projects_around(os.path.abspath(start)) for start in starts if start]
    nearest = [chain[0] for chain in chains if chain]
    looping = next((root for chain in chains for root, homes in chain if _has_loop(homes, str(session))), None)
    if folder := _first_with("guard.json", nearest) or _first_with("backup-due", nearest) or looping:
        from copair.hosts.hook.events import respond

        return respond({**event, "host": host, "cwd": folder}, looping)
    return None


def _read_event(stdin: "BinaryIO") -> dict[str, object]:
    if len(data := stdin.read(MAX_EVENT_BYTES + 1)) > MAX_EVENT_BYTES:
        raise ValueError(f"the host's event is over {MAX_EVENT_BYTES:,} bytes, which is the limit")
    try:
        event = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the host's event cannot be read as JSON: {error}") from error
    if not isinstance(event, dict):
        raise ValueError("the host's event is not a JSON object")
    return event


def _first_with(name: str, projects: list[tuple[str, list[str]]]) -> str | None:
    return next((root for root, homes in projects for home in homes if os.path.exists(f"{home}/{name}")), None)


def _has_loop(homes: list[str], session: str) -> bool:
    folders = [f"{home}/loops" for home in homes if os.path.isdir(f"{home}/loops")]
    files = [f"{folder}/{name}" for folder in folders for name in os.listdir(folder) if not name.startswith(".")]
    return any(_concerns(file, session) for file in files if file.endswith(".json") and os.path.isfile(file))


def _concerns(record: str, session: str) -> bool:
    try:
        with open(record, "rb") as file:
            loop = json.load(file)
        return loop["session"] == session and loop["state"] in ("running", "idle")
    except (OSError, ValueError, LookupError, TypeError):
        return True  # it may have been this session's


def _projects_around(folder: str) -> list[tuple[str, list[str]]]:
    """Each one's top, and the folders that hold its records. The nearest repository comes first."""
    repositories, plain = [], []
    while True:
        if os.path.exists(f"{folder}/.git"):
            repositories.append((folder, _homes(folder)))
        elif os.path.isdir(f"{folder}/.copair"):
            plain.append((folder, [f"{folder}/.copair"]))
        if folder == (folder := os.path.dirname(folder)):
            return repositories + plain


def _homes(root: str) -> list[str]:
    """The main worktree's `.copair`, and the copy in git's folder."""
    git_dir = f"{root}/.git"
    if os.path.isfile(git_dir):
        with open(git_dir, "rb") as pointer:
            git_dir = os.path.join(root, os.fsdecode(pointer.readline(4096)).removeprefix("gitdir:").strip())
        if os.path.exists(f"{git_dir}/commondir"):  # a submodule has none
            git_dir = os.path.normpath(f"{git_dir}/../..")
            root = git_dir.removesuffix("/.git")
    return [f"{root}/.copair", f"{git_dir}/copair"]


def _describe(error: BaseException) -> str:
    if isinstance(error, ValueError) or not isinstance(error, Exception):
        return str(error) or repr(error)
    from copair.base.crashes import as_failure
    from copair.base.project import state_home

    return as_failure(error, state_home() / "errors.log").message
