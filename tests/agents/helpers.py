"""Reads events as a turn would, and has a small MCP server."""

import json
from pathlib import Path

from copair.agents.stream import read_line
from copair.agents.turn import Fence, ModelChoice, Transcript, Turn
from copair.config.model import ExtraPermissions

MCP_SERVER = """
import json, os, sys
about = {"name": "docs", "version": "1"}
for line in sys.stdin:
    call = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
        "tools/list": {"tools": [{"name": "lookup", "description": "Looks up.", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": os.environ.get("ANSWER", "FROM_THE_SERVER")}]},
    }
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": results.get(call["method"], {})}), flush=True)
"""


def turn_of(agent):
    return Turn(ModelChoice(agent, "asked-for", "high"), Fence("read", Path("/project"), [], ExtraPermissions()), "")


def transcript_of(agent, *events):
    transcript = Transcript()
    for event in events:
        read_line(json.dumps(event).encode(), turn_of(agent), transcript)
    return transcript
