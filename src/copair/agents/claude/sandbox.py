"""The OS sandbox in which Claude Code runs a writer's commands."""

import shutil
from functools import cache

from copair.agents import bubblewrap
from copair.agents.turn import Fence, Json
from copair.process.platform import CLAUDE_SANDBOX_PROGRAMS
from copair.secrets import is_secret_variable


@cache
def is_available() -> bool:
    programs = CLAUDE_SANDBOX_PROGRAMS
    return all(map(shutil.which, programs)) and ("bwrap" not in programs or bubblewrap.works())


def is_used(fence: Fence) -> bool:
    return fence.kind == "write" and not fence.widening.unrestricted and is_available()


def settings(fence: Fence, variables: list[str]) -> Json:
    sandbox = {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in filter(is_secret_variable, variables)]},
        "network": {"allowedDomains": ["*"] if fence.widening.network else fence.widening.web_domains},
        "filesystem": {
            "denyRead": fence.hidden,
            "allowRead": [str(fence.folder)],
            # It would make an added folder writable.
            "denyWrite": [*fence.protected, *fence.read_only],
        },
    }
    return {"sandbox": sandbox}
