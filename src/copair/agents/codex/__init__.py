"""Codex, driven through `codex exec --json`."""

from copair.agents.codex.command import check_widening, interactive, launch
from copair.agents.codex.events import read_event, read_stderr
from copair.agents.codex.setup import denied_commands, home, key_variables, sign_in_status, speaker

__all__ = [
    "check_widening",
    "denied_commands",
    "home",
    "interactive",
    "key_variables",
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
HAS_FILE_TOOLS = False
DENIES_NEW_PATHS = False
SESSION_VARIABLES: tuple[str, ...] = (
    "CODEX_CI",
    "CODEX_PERMISSION_PROFILE",
    "CODEX_SANDBOX",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_VERSION",
)
