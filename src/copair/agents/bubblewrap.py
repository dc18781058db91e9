"""The write fence by way of bubblewrap alone, for checks on a machine without Codex."""

from functools import cache
from pathlib import Path

from copair.agents.installed import ask
from copair.agents.turn import Fence
from copair.errors import Failure

_ISOLATED = (
    "--unshare-all",
    "--die-with-parent",
    "--new-session",
    "--cap-drop",
    "ALL",
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
)


@cache
def works() -> bool:
    try:
        ask("bwrap", *_ISOLATED, "true", timeout=10)
    except Failure:
        return False
    return True


def sandboxed_command(fence: Fence, temporary: Path) -> list[str]:
    """Later mounts cover earlier ones, so the folder comes between what is hidden around it and inside it."""

    def hide(inside: bool) -> list[str]:
        paths = [
            path for path in fence.hidden if Path(path).is_relative_to(fence.folder) == inside and Path(path).exists()
        ]
        return [word for p in paths for word in (("--tmpfs", p) if Path(p).is_dir() else ("--ro-bind", "/dev/null", p))]

    # A read-only mount does not stop a connection to a socket, such as Docker's.
    network = ["--share-net"] if fence.widening.network else ["--tmpfs", "/run", "--tmpfs", "/tmp"]
    writable = [word for path in (str(fence.folder), str(temporary)) for word in ("--bind", path, path)]
    read_only = [word for path in (*fence.protected, *fence.read_only) for word in ("--ro-bind-try", path, path)]
    mounts = [*network, *hide(inside=False), *writable, *read_only, *hide(inside=True)]
    return ["bwrap", *_ISOLATED, *mounts, "--chdir", str(fence.folder), "--"]
