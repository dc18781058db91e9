"""A scripted model service on loopback, which both real CLIs accept in place of their vendor's."""

from copair.testing.home import isolated_environment
from copair.testing.script import (
    Action,
    Call,
    Costly,
    Disconnect,
    HttpError,
    Reply,
    Request,
    Say,
    Script,
    Searching,
    Shell,
    Silence,
    in_order,
)
from copair.testing.server import StandIn
from copair.testing.stage import Stage, staged

__all__ = [
    "Action",
    "Call",
    "Costly",
    "Disconnect",
    "HttpError",
    "Reply",
    "Request",
    "Say",
    "Script",
    "Searching",
    "Shell",
    "Silence",
    "Stage",
    "StandIn",
    "in_order",
    "isolated_environment",
    "staged",
]
