"""Claude Code, driven through `claude -p`."""

from copair.agents.claude.command import check_widening, interactive, launch
from copair.agents.claude.events import read_event, read_stderr
from copair.agents.claude.setup import denied_commands, home, key_variables, sign_in_status, speaker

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

TITLE = "Claude Code"
INSTALL = "npm install -g @anthropic-ai/claude-code"
SIGN_IN = "claude auth login"
REPORTS_COST = True
OLDEST_VERSION = "2.1.358"
HAS_FILE_TOOLS = True
DENIES_NEW_PATHS = True
SESSION_VARIABLES: tuple[str, ...] = (
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
)
