"""A fence as Codex's options. They hold the tools that Codex keeps: apply_patch and view_image."""

import os

from copair.agents.codex import setup
from copair.agents.turn import Fence, Json
from copair.sandbox import backend

DISABLED_FEATURES = (
    "shell_tool",
    "shell_snapshot",
    "plugins",
    "apps",
    "hooks",
    "memories",
    "goals",
    "image_generation",
)


def fence_flags(fence: Fence) -> list[str]:
    features = list(DISABLED_FEATURES)
    if fence.kind == "web" or backend.problem():  # without a sandbox, nothing would hold view_image to the folder
        features.append("view_image")
    flags = ["--ignore-rules"]
    for feature in features:
        flags += ["--disable", feature]
    return flags


def fence_config(fence: Fence, executable: str) -> Json:
    may_search = fence.permissions.network or fence.kind == "web"
    return {
        # Codex 0.177 silently discards this profile if it is also given --sandbox.
        "default_permissions": "copair",
        "permissions.copair": permission_profile(fence, executable),
        "include_permissions_instructions": False,  # they describe the profile, which `run` is not held to
        "projects": {str(fence.folder): {"trust_level": "untrusted"}},
        "project_root_markers": [],
        "project_doc_max_bytes": 0,
        "skills.include_instructions": False,
        "skills.config": [{"path": path, "enabled": False} for path in setup.skill_files(fence.folder)],
        "agents.enabled": False,
        "notify": [],
        "web_search": "live" if may_search else "disabled",
        "features.mcp_connection_sharing": False,  # else Codex 0.177 lingers for 2 s after each turn
        "features.code_mode_only_strict_3p_tools": False,  # else Codex 0.177 hides `run` behind a tool search
        "shell_environment_policy.inherit": "none",  # in case an administrator has pinned its own shell on
    }


def permission_profile(fence: Fence, executable: str) -> Json:
    """Return an allow-list of paths: what it does not name does not exist for Codex's own tools."""
    filesystem = dict.fromkeys((":minimal", *setup.own_files(executable)), "read")
    filesystem[str(fence.folder)] = "write" if fence.may_edit else "read"
    # Codex 0.173 does not start with a rule for a link, and leaves an empty folder for one whose path is missing.
    for path in map(os.path.realpath, filter(os.path.exists, fence.deny_write)):
        if path.startswith(f"{fence.folder}/"):
            filesystem[path] = "read"
    filesystem |= dict.fromkeys(fence.deny_read, "deny")
    return {"filesystem": filesystem, "network": {"enabled": False}}
