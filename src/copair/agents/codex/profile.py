"""A fence as one of Codex's permission profiles. It holds the tools that Codex keeps: apply_patch and view_image."""

import os

from copair.agents.codex import setup
from copair.agents.turn import Fence, Json


def for_fence(fence: Fence, executable: str) -> Json:
    """Return an allow-list: what it does not name does not exist for those tools."""
    filesystem = dict.fromkeys((":minimal", *setup.own_files(executable)), "read")
    filesystem[str(fence.folder)] = "write" if fence.kind == "write" else "read"
    # Codex 0.173 does not start with a rule for a link, and leaves an empty folder for one whose path is missing.
    for path in map(os.path.realpath, filter(os.path.exists, fence.deny_write)):
        if path.startswith(f"{fence.folder}/"):
            filesystem[path] = "read"
    filesystem |= dict.fromkeys(fence.deny_read, "deny")
    return {"filesystem": filesystem, "network": {"enabled": False}}
