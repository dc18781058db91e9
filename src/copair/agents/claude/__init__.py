"""Claude Code, driven through `claude -p`."""

from copair.agents.claude.command import check_widening, interactive, launch
from copair.agents.claude.events import finish, read_event, read_stderr
from copair.agents.claude.setup import home, sign_in_status, speaker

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

TITLE = "Claude Code"
INSTALL = "npm install -g @anthropic-ai/claude-code"
SIGN_IN = "claude auth login"
REPORTS_COST = True
OLDEST_VERSION = "2.1.358"
PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".profile", ".ripgreprc", ".vscode"),
    *(".zprofile", ".zshrc", ".claude/*"),
)
SESSION_VARIABLES = (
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
