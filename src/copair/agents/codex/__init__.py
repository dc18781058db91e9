"""Codex, driven through `codex exec --json`."""

from copair.agents.codex.command import check_widening, launch
from copair.agents.codex.events import read_event, read_stderr
from copair.agents.codex.setup import home, speaker

__all__ = ["check_widening", "home", "launch", "read_event", "read_stderr", "speaker"]

TITLE = "Codex"
INSTALL = "npm install -g @openai/codex"
SIGN_IN = "codex login"
REPORTS_COST = False
SESSION_ID_VARIABLE = "CODEX_SESSION_ID"
SESSION_VARIABLES = (
    "CODEX_CI",
    "CODEX_PERMISSION_PROFILE",
    "CODEX_SANDBOX",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_VERSION",
)
