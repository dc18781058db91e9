"""Reads events as a turn would."""

import json
from pathlib import Path

from copair.agents.stream import read_line
from copair.agents.turn import Fence, ModelChoice, Transcript, Turn
from copair.config.model import ExtraPermissions


def turn_of(agent):
    return Turn(ModelChoice(agent, "asked-for", "high"), Fence("read", Path("/project"), [], ExtraPermissions()), "")


def transcript_of(agent, *events):
    transcript = Transcript()
    for event in events:
        read_line(json.dumps(event).encode(), turn_of(agent), transcript)
    return transcript
