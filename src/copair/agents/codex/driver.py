"""Codex as an `Agent`."""

from copair.agents.codex import command, events, models, setup
from copair.agents.turn import Agent

CODEX = Agent(
    title="Codex",
    install_command="npm install -g @openai/codex",
    sign_in_command="codex login",
    reports_cost=False,
    oldest_version="0.153.4",
    has_file_tools=False,
    denies_new_paths=False,
    session_variables=(
        "CODEX_CI",
        "CODEX_PERMISSION_PROFILE",
        "CODEX_SANDBOX",
        "CODEX_SESSION_ID",
        "CODEX_THREAD_ID",
        "CODEX_TOOL_CALL_ID",
        "CODEX_VERSION",
    ),
    home=setup.home,
    sign_in_status=setup.sign_in_status,
    denied_commands=setup.denied_commands,
    key_variables=setup.key_variables,
    check_permissions=command.check_permissions,
    model_choice=models.model_choice,
    largest_window=models.largest_window,
    max_prompt_characters=command.MAX_PROMPT_CHARACTERS,
    launch=command.launch,
    read_event=events.read_event,
    read_stderr=events.read_stderr,
    interactive=command.interactive,
)
