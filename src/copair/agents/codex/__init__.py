"""Codex, driven through `codex exec --json`."""

from copair.agents.codex.command import check_widening, interactive, launch
from copair.agents.codex.events import read_event, read_stderr
from copair.agents.codex.rollout import finish
from copair.agents.codex.setup import home, sign_in_status, speaker

__all__ = [
    "check_widening",
    "finish",
    "home",
    "interactive",
    "launch",
    "read_event",
    "read_stderr",
    "sign_in_status",
    "speaker",
]

TITLE = "Codex"
INSTALL = "npm install -g @openai/codex"
SIGN_IN = "codex login"
REPORTS_COST = False
OLDEST_VERSION = "0.173.0"
PLACEHOLDERS = (".aws",)
SESSION_VARIABLES = (
    "CODEX_CI",
    "CODEX_PERMISSION_PROFILE",
    "CODEX_SANDBOX",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_VERSION",
)
