"""The event that a host sends to its hook, and the hook's answer. Both hosts use the same field names."""

from typing import Any, NamedTuple

from msgspec import Struct

from copair.config.model import AgentName


class HookEvent(Struct, frozen=True):
    host: AgentName
    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str | None = None
    last_assistant_message: str | None = None
    stop_hook_active: bool = False
    source: str | None = None
    background_tasks: list[dict[str, Any]] | None = None
    tool_name: str | None = None
    tool_input: dict[str, Any] = {}


class HookAnswer(NamedTuple):
    go_on: str | None = None
    """The session's next prompt, if it is not to stop."""
    notice: str | None = None
    """A message to show to the user."""
