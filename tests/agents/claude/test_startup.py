"""Claude Code on a cloud service that has no web search."""

import pytest
from msgspec import convert

from copair.agents.claude import rules
from copair.agents.claude.event_types import InitEvent
from copair.agents.claude.startup import confirm_start
from copair.agents.turn import DeadEnd, Fence, ModelChoice, Turn
from copair.base.errors import Failure
from copair.config.model import ExtraPermissions


def start_without_search(folder, kind):
    fence = Fence(kind, folder, [], ExtraPermissions(network=True))
    tools = [tool for tool in rules.tools(fence) if tool != "WebSearch"]
    event = {"session_id": "s", "model": "opus", "cwd": str(folder), "tools": tools, "apiKeySource": "none"}
    confirm_start(convert(event, InitEvent), Turn(ModelChoice("claude", None, "low"), fence, ""), own_tools=[])


def test_only_a_search_needs_the_tool_and_only_a_cloud_may_lack_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    for cloud in ("BEDROCK", "VERTEX", "FOUNDRY"):
        monkeypatch.delenv(f"CLAUDE_CODE_USE_{cloud}", raising=False)
    with pytest.raises(Failure, match="it lacks WebSearch"):
        start_without_search(tmp_path, "read")
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    start_without_search(tmp_path, "read")
    with pytest.raises(DeadEnd, match="no web search on Amazon Bedrock"):
        start_without_search(tmp_path, "web")
