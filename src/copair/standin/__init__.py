"""A scripted model service on loopback, which both real CLIs accept in place of their vendor's."""

from copair.standin.home import isolated_environment
from copair.standin.script import (
    Action,
    Call,
    Costly,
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
from copair.standin.server import StandIn
from copair.standin.stage import Stage, staged

__all__ = [
    "Action",
    "Call",
    "Costly",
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
