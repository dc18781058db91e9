"""The host sessions that this process runs under. Quick commands use this, so it imports almost nothing."""

import os

_VARIABLES = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_SESSION_ID"}


def sessions() -> dict[str, str]:
    """Return each session's id, by agent. There are two where one host was started from the other."""
    return {agent: os.environ[name] for agent, name in _VARIABLES.items() if os.environ.get(name)}
