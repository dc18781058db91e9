"""Claude Code as an `Agent`."""

from copair.agents.claude import command, context_window, events, setup
from copair.agents.turn import Agent

CLAUDE = Agent(
    title="Claude Code",
    install_command="npm install -g @anthropic-ai/claude-code",
    sign_in_command="claude auth login",
    reports_cost=True,
    oldest_version="2.1.257",
    has_file_tools=True,
    denies_new_paths=True,
    session_variables=(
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
    ),
    home=setup.home,
    sign_in_status=setup.sign_in_status,
    denied_commands=setup.denied_commands,
    key_variables=setup.key_variables,
    check_permissions=command.check_permissions,
    model_choice=setup.model_choice,
    largest_window=context_window.largest_window,
    max_prompt_characters=None,
    launch=command.launch,
    read_event=events.read_event,
    read_stderr=events.read_stderr,
    interactive=command.interactive,
)
