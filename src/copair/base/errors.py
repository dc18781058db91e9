"""Exit codes, and the exceptions that report an expected failure."""

from enum import IntEnum
from typing import Literal


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    REFUSED = 2
    CHANGES_NEEDED = 3
    WAITING = 4
    INCONCLUSIVE = 5


ErrorKind = Literal[
    "not_installed",
    "switched_off",
    "signed_out",
    "usage_limit",
    "unavailable",
    "sandboxed",
    "stalled",
    "timeout",
    "budget",
    "too_long",
    "bad_reply",
    "fence",
    "agent_error",
    "refused",
    "cancelled",
    "crashed",
    "command",
    "storage",
    "internal",
]
SANDBOX_ADVICE = "Inside a sandbox, run the same command outside it; in Codex, ask for escalated permissions."


class Failure(Exception):
    """An expected failure. Its message names the cause and what to do next.

    Advice that names a job goes in `advice`, apart from `cause`, since another job may report the cause as its own.
    `resets_at` is the Unix time at which a usage limit ends.
    """

    def __init__(self, kind: ErrorKind, cause: str, resets_at: float | None = None, advice: str = "") -> None:
        self.kind: ErrorKind = kind
        self.cause = cause
        self.message = f"{cause} {advice}" if advice else cause
        self.resets_at = resets_at
        super().__init__(self.message)

    @property
    def exit_code(self) -> Exit:
        if self.kind == "refused":
            return Exit.REFUSED
        if self.kind == "usage_limit":
            return Exit.WAITING
        return Exit.FAILED


class Refused(Failure):
    """Wrong usage, or input that copair does not accept."""

    def __init__(self, message: str) -> None:
        super().__init__("refused", message)


class NewerFormat(Failure):
    """Something stored that only a later release can read."""

    def __init__(self, what: str, kind: ErrorKind = "storage") -> None:
        super().__init__(kind, f"{what} was written by a newer copair. Upgrade to use it.")
