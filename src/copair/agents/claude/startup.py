"""Compares what Claude Code reports at start-up with what it was asked for."""

from contextlib import suppress

from copair.agents.claude import rules
from copair.agents.claude.event_types import InitEvent
from copair.agents.claude.setup import user_settings
from copair.agents.mcp import OWN_SERVER, mcp_servers
from copair.agents.turn import DeadEnd, Turn, require_fence

# These aliases stand for no one family.
_OPEN_ALIASES = ("default", "best", "opusplan")
_MCP_TOOLS = ("mcp__", "ListMcpResources", "ReadMcpResource")


def confirm_start(start: InitEvent, turn: Turn, own_tools: list[str]) -> None:
    """Raise unless Claude Code has the folder, the model and the tools that it was asked to have."""
    differences = [*_folder(start, turn), *_model(start, turn)]
    if not turn.fence.permissions.unrestricted:
        differences += _tools(start, turn, {f"mcp__{OWN_SERVER}__{name}" for name in own_tools})
    require_fence(not differences, "Claude Code", "; ".join(differences))


def _folder(start: InitEvent, turn: Turn) -> list[str]:
    with suppress(OSError, ValueError):
        if turn.fence.folder.samefile(start.cwd):
            return []
    return [f"it works in {start.cwd}, not {turn.fence.folder}"]


def _model(start: InitEvent, turn: Turn) -> list[str]:
    asked = _without_suffix(turn.model_choice.model or "default")
    actual = _without_suffix(start.model)
    if asked in _OPEN_ALIASES or asked.lower() in actual.lower():
        return []
    # A gateway or a cloud provider has its own name for a model.
    settings = user_settings()
    overrides = settings.sign_in.get("modelOverrides", {})
    if actual == _without_suffix(settings.provider_model(asked)) or actual in overrides.values():
        return []
    return [f"its model is {actual}, not {asked}"]


def _without_suffix(model: str) -> str:
    """Return a model's name without a suffix such as `[1m]`."""
    return model.partition("[")[0]


def _tools(start: InitEvent, turn: Turn, own_tools: set[str]) -> list[str]:
    asked = {*rules.tools(turn.fence), *own_tools}
    if turn.schema:
        asked.add("StructuredOutput")
    extra, missing = set(start.tools) - asked, asked - set(start.tools)
    if turn.fence.inherits_mcp or mcp_servers(turn.fence.permissions):
        extra = {tool for tool in extra if not tool.startswith(_MCP_TOOLS)}
    if missing:
        missing -= _tools_that_the_setup_lacks(missing, turn)
    differences = []
    if extra:
        differences.append(f"it also has {', '.join(sorted(extra))}")
    if missing:
        differences.append(f"it lacks {', '.join(sorted(missing))}")
    return differences


def _tools_that_the_setup_lacks(missing: set[str], turn: Turn) -> set[str]:
    """Return the tools that the user's own rules or cloud service take away. A turn on the web fails without search."""
    settings = user_settings()
    if not settings.cloud or "WebSearch" not in missing:
        return set(settings.denied)
    if turn.fence.kind == "web":
        raise DeadEnd("Claude Code", f"it has no web search on {settings.cloud}. Pass `--agent codex`")
    return {*settings.denied, "WebSearch"}
