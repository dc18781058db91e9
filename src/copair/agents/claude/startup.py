"""Compares what Claude Code reports at start-up with what it was asked for."""

from contextlib import suppress

from copair.agents.claude import rules, sandbox
from copair.agents.claude.setup import kept_settings
from copair.agents.claude.shapes import Start
from copair.agents.mcp import mcp_servers
from copair.agents.turn import Turn
from copair.errors import Failure

# These aliases stand for no one family.
_OPEN_ALIASES = ("default", "best", "opusplan")
_MCP_TOOLS = ("mcp__", "ListMcpResources", "ReadMcpResource")


def confirm_start(start: Start, turn: Turn) -> None:
    differences = [
        *_folder(start, turn),
        *_model(start, turn),
        *([] if turn.fence.widening.unrestricted else _tools(start, turn)),
    ]
    if differences:
        problem = f"Claude Code did not start as it was asked to: {'; '.join(differences)}."
        raise Failure(
            "fence", f"{problem} Managed settings or a wrapper may be overriding it. Run `copair doctor --probe`."
        )


def _folder(start: Start, turn: Turn) -> list[str]:
    with suppress(OSError, ValueError):
        if turn.fence.folder.samefile(start.cwd):
            return []
    return [f"it works in {start.cwd}, not {turn.fence.folder}"]


def _model(start: Start, turn: Turn) -> list[str]:
    asked, got = (turn.speaker.model or "default").partition("[")[0], start.model.partition("[")[0]
    if asked in _OPEN_ALIASES or asked.lower() in got.lower():
        return []
    # A gateway or a cloud provider has its own name for a model.
    kept = kept_settings()
    renamed = kept.providers_name_for(asked)
    if got in (renamed.partition("[")[0], *kept.sign_in.get("modelOverrides", {}).values()):
        return []
    return [f"its model is {got}, not {asked}"]


def _tools(start: Start, turn: Turn) -> list[str]:
    asked = {*rules.tools(turn.fence), *(["StructuredOutput"] if turn.schema else [])}
    got = {tool for tool in start.tools if not (tool.startswith(_MCP_TOOLS) and mcp_servers(turn.fence.widening))}
    extra, missing = got - asked, asked - got
    if missing:
        missing -= set(kept_settings().denied)
    return [
        *([f"it also has {', '.join(sorted(extra))}"] if extra else []),
        *([f"it lacks {', '.join(sorted(missing))}"] if missing else []),
        *(["its sandbox is off"] if sandbox.is_used(turn.fence) and not start.sandbox_enabled else []),
    ]
