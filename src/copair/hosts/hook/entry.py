"""Reads the host's event, and decides with the standard library alone whether there is anything to do."""

import json
import os
import sys
from io import BytesIO

TYPE_CHECKING = False  # as typing has it, which is slow to import
if TYPE_CHECKING:
    from typing import BinaryIO, TypeAlias

# A project's top folder, and the folders that hold copair's records of it.
_Project: "TypeAlias" = tuple[str, list[str]]

MAX_EVENT_BYTES = 50_000_000


def main() -> None:
    stdin = sys.stdin.buffer if sys.stdin else BytesIO()
    output = answer(sys.argv[1:], stdin)
    if output:
        print(json.dumps(output), flush=True)


def answer(arguments: list[str], stdin: "BinaryIO") -> dict[str, object] | None:
    """Return the hook's output, if it has any. On any error the session may stop, and the user is told why."""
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
    session = event.get("session_id")
    is_subagent = bool(event.get("agent_id"))
    if not session or is_subagent:
        return None
    # The session may have moved to another folder since it began, or into a repository inside its own.
    starts = (str(event.get("cwd") or os.getcwd()), os.environ.get("CLAUDE_PROJECT_DIR"))
    chains = [_projects_around(os.path.abspath(start)) for start in starts if start]
    nearest = [chain[0] for chain in chains if chain]
    loop_folder = _first_with_loop(str(session), [project for chain in chains for project in chain])
    folder = _first_with("guard.json", nearest) or _first_with("backup-due", nearest) or loop_folder
    output = None
    if folder:
        from copair.hosts.hook.events import respond

        output = respond({**event, "host": host, "cwd": folder}, loop_folder)
    if reminders := _reminders(str(session), nearest):
        from copair.hosts.hook.uncollected import with_reminder

        output = with_reminder(output or {}, event.get("hook_event_name"), reminders)
    return output


def _read_event(stdin: "BinaryIO") -> dict[str, object]:
    data = stdin.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"the host's event is over {MAX_EVENT_BYTES:,} bytes, which is the limit")
    try:
        event = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the host's event cannot be read as JSON: {error}") from error
    if not isinstance(event, dict):
        raise ValueError("the host's event is not a JSON object")
    return event


def _first_with(name: str, projects: list[_Project]) -> str | None:
    """Return the top folder of the first project that has a record of this name."""
    for root, record_folders in projects:
        if any(os.path.exists(f"{folder}/{name}") for folder in record_folders):
            return root
    return None


def _first_with_loop(session: str, projects: list[_Project]) -> str | None:
    """Return the top folder of the first project in which the session may have a loop."""
    for root, record_folders in projects:
        for folder in record_folders:
            if any(_may_be_active_loop(file, session) for file in _loop_records(folder)):
                return root
    return None


def _reminders(session: str, projects: list[_Project]) -> dict[str, str]:
    """Return the file of each job that the session has started and not collected, with its project's top folder."""
    suffix = "." + session.encode(errors="replace").hex()
    found: dict[str, str] = {}
    for root, record_folders in projects:
        for folder in record_folders:
            try:
                names = os.listdir(f"{folder}/uncollected")
            except OSError:
                continue
            found |= {f"{folder}/uncollected/{name}": root for name in names if name.endswith(suffix)}
    return found


def _loop_records(record_folder: str) -> list[str]:
    loops = f"{record_folder}/loops"
    if not os.path.isdir(loops):
        return []
    paths = [f"{loops}/{name}" for name in os.listdir(loops) if name.endswith(".json") and not name.startswith(".")]
    return [path for path in paths if os.path.isfile(path)]


def _may_be_active_loop(record: str, session: str) -> bool:
    try:
        with open(record, "rb") as file:
            loop = json.load(file)
        return loop["session"] == session and loop["state"] in ("running", "idle")
    except (OSError, ValueError, LookupError, TypeError):
        return True  # a damaged record may have been this session's


def _projects_around(folder: str) -> list[_Project]:
    """Return the projects that contain a folder: the repositories, nearest first, and then those outside git."""
    repositories, plain = [], []
    while True:
        if os.path.exists(f"{folder}/.git"):
            repositories.append((folder, _record_folders(folder)))
        elif os.path.isdir(f"{folder}/.copair"):
            plain.append((folder, [f"{folder}/.copair"]))
        parent = os.path.dirname(folder)
        if parent == folder:
            return repositories + plain
        folder = parent


def _record_folders(root: str) -> list[str]:
    """Return the main worktree's `.copair`, and its copy in git's folder."""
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

    return as_failure(error).message
