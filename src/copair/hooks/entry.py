"""Reads the host's event, and decides with the standard library alone whether there is anything to do."""

import json
import os
import sys

MAX_EVENT_BYTES = 50_000_000


def main() -> None:
    """It never breaks a session: on any fault the session may stop, and the user is told why."""
    try:
        output = _respond()
    except BaseException as error:
        output = {"systemMessage": f"copair's hook failed, so it lets the session stop: {_describe(error)}"}
    if output:
        print(json.dumps(output), flush=True)
    os._exit(0)


def _respond() -> dict[str, object] | None:
    if os.environ.get("COPAIR_JOB"):
        return None
    host = "=".join(sys.argv[1:]).removeprefix("--host=")
    if host not in ("claude", "codex"):
        raise ValueError("it is run by a host, as `copair-hook --host claude|codex`, with the event on stdin")
    event = json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
    if not (session := event.get("session_id")) or event.get("agent_id"):
        return None
    # The session may have moved to another folder since it began.
    for folder in (event.get("cwd") or os.getcwd(), os.environ.get("CLAUDE_PROJECT_DIR")):
        if folder and _has_work(folder, session):
            from copair.hooks.events import respond

            return respond({**event, "host": host, "cwd": folder})
    return None


def _has_work(folder: str, session: str) -> bool:
    shared = _shared_folder(os.path.abspath(folder))
    if shared is None:
        return False
    if os.path.exists(f"{shared}/guard.json") or os.path.exists(f"{shared}/backup-due"):
        return True
    for name in os.listdir(f"{shared}/loops") if os.path.isdir(f"{shared}/loops") else ():
        if name.endswith(".json") and not name.startswith(".") and os.path.isfile(f"{shared}/loops/{name}"):
            with open(f"{shared}/loops/{name}", "rb") as file:
                loop = json.load(file)
            if loop["session"] == session and loop["state"] in ("running", "idle"):
                return True
    return False


def _shared_folder(folder: str) -> str | None:
    """That of the main worktree or, without git, the nearest."""
    nearest = None
    while True:
        if os.path.exists(f"{folder}/.git"):
            return f"{_main_worktree(folder)}/.copair"
        if nearest is None and os.path.isdir(f"{folder}/.copair"):
            nearest = f"{folder}/.copair"
        if folder == (folder := os.path.dirname(folder)):
            return nearest


def _main_worktree(root: str) -> str:
    if not os.path.isfile(f"{root}/.git"):
        return root
    with open(f"{root}/.git", "rb") as pointer:
        git_dir = os.path.join(root, os.fsdecode(pointer.readline(4096)).removeprefix("gitdir:").strip())
    if not os.path.exists(f"{git_dir}/commondir"):  # a submodule
        return root
    return os.path.normpath(f"{git_dir}/../..").removesuffix("/.git")


def _describe(error: BaseException) -> str:
    if isinstance(error, ValueError | AttributeError) or not isinstance(error, Exception):
        return str(error) or repr(error)
    from copair.crashes import as_failure
    from copair.project import state_home

    return as_failure(error, state_home() / "errors.log").message
