"""The write fence by way of bubblewrap alone. Unlike Codex's sandbox, it lets a test talk to itself over a socket."""

import os
from functools import cache
from pathlib import Path

from copair.agents.installed import ask
from copair.agents.turn import Fence
from copair.errors import Failure
from copair.process.platform import listening_sockets

_ISOLATED = (
    *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)


@cache
def works(program: str = "bwrap") -> bool:
    try:
        ask(program, *_ISOLATED, "true", timeout=10)
    except Failure:
        return False
    return True


def sandboxed_command(program: str, fence: Fence, temporary: Path) -> list[str]:
    """Later mounts cover earlier ones, so the folder comes between what is hidden around it and inside it."""
    inside = [path for path in fence.hidden if Path(path).is_relative_to(fence.folder)]
    around = [path for path in fence.hidden if path not in inside]
    # A read-only mount does not stop a connection to a socket, such as Docker's or tmux's.
    sockets = [] if fence.widening.network else listening_sockets()
    mounts = [
        *map(_hidden, (*sockets, *around)),
        *(["--bind", path, path] for path in (str(fence.folder), str(temporary))),
        *(
            ["--ro-bind", path, path] if Path(path).exists() else _empty(path)
            for path in fence.protected
            if not Path(path).is_symlink()
        ),
        *map(_hidden, inside),
    ]
    network = ["--share-net"] if fence.widening.network else []
    return [
        program,
        *_ISOLATED,
        *network,
        *(word for mount in mounts for word in mount),
        "--chdir",
        str(fence.folder),
        "--",
    ]


def _hidden(path: str) -> list[str]:
    if not os.path.lexists(path):
        return []
    return ["--tmpfs", path] if Path(path).is_dir() else ["--ro-bind", os.devnull, path]


def _empty(path: str) -> list[str]:
    return ["--tmpfs", path, "--remount-ro", path]
