"""A fence as one of Codex's permission profiles."""

from pathlib import Path

from copair.agents.codex import setup
from copair.agents.turn import Fence, Json
from copair.secrets import SECRET_FILES

SECRET_SEARCH_DEPTH = 24
_WITHOUT_SECRETS = {".": "read", **{f"**/{pattern}": "deny" for pattern in SECRET_FILES}}


def profile(fence: Fence, executable: str, temporary: Path) -> Json:
    filesystem = _for_writing(fence, temporary) if fence.kind == "write" else _for_reading(fence, executable)
    added = {
        path: _WITHOUT_SECRETS for path in fence.read_only if fence.kind != "write" or path in fence.widening.add_dirs
    }
    return {
        "filesystem": {"glob_scan_max_depth": SECRET_SEARCH_DEPTH, **added, **filesystem},
        "network": {"enabled": fence.widening.network},
    }


def _for_reading(fence: Fence, executable: str) -> Json:
    """An allow-list: what it does not name does not exist for a command."""
    return dict.fromkeys((":minimal", *setup.own_files(executable), str(fence.folder)), "read")


def _for_writing(fence: Fence, temporary: Path) -> Json:
    return {
        ":root": "read",
        **dict.fromkeys((str(fence.folder), str(temporary)), "write"),
        **dict.fromkeys(fence.protected, "read"),
        **dict.fromkeys(fence.hidden, "deny"),
    }
