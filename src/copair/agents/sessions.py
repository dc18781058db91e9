"""The host sessions that this process runs under. It imports nothing, since quick commands ask too."""

import os

_VARIABLES = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_SESSION_ID"}


def sessions() -> dict[str, str]:
    """The session's id, by agent. There are two where one host was started from the other."""
    return {agent: os.environ[name] for agent, name in _VARIABLES.items() if os.environ.get(name)}
