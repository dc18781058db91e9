"""A claim is what a reviewer replies. A finding is that claim as copair stores it, once it is checked."""

from typing import Literal

import msgspec
from msgspec import Struct

from copair.agents.replies import Reply
from copair.config.model import SEVERITIES, AgentName, Severity

Side = Literal["new", "old"]
Status = Literal["verified", "disputed", "unverified", "withdrawn"]


class Claim(Reply, frozen=True):
    severity: Severity
    title: str
    file: str
    side: Side
    line_start: int
    line_end: int
    quote: str
    scenario: str
    fix: str
    preexisting: bool


class Excerpt(Struct, frozen=True):
    first_line: int
    lines: list[str]


class Debate(Struct, frozen=True):
    challenger: AgentName
    refuted: bool
    objection: str
    defence: str | None = None


class Duplicate(Struct, frozen=True):
    """The same fault, in the words of another reviewer or investigation."""

    by: AgentName
    severity: Severity
    title: str
    scenario: str
    fix: str


class Finding(Struct, frozen=True):
    """A claim as it is stored, with what became of it. A reply can gain a field without changing this."""

    severity: Severity
    title: str
    file: str
    side: Side
    line_start: int
    line_end: int
    quote: str
    scenario: str
    fix: str
    preexisting: bool
    status: Status
    by: list[AgentName]
    id: str = ""
    note: str | None = None
    """Why it is unverified, or why it was withdrawn when its quote was sent back."""
    excerpt: Excerpt | None = None
    debate: Debate | None = None
    also: tuple[Duplicate, ...] = ()

    @classmethod
    def unverified(cls, claim: Claim, by: AgentName) -> "Finding":
        return msgspec.convert({**msgspec.structs.asdict(claim), "status": "unverified", "by": [by]}, cls)

    @property
    def claim(self) -> Claim:
        return msgspec.convert(self, Claim, from_attributes=True)

    @property
    def is_confirmed(self) -> bool:
        return self.status in ("verified", "disputed")

    @property
    def place(self) -> str:
        if self.line_end > self.line_start:
            return f"{self.file}:{self.line_start}-{self.line_end}"
        return f"{self.file}:{self.line_start}"

    def is_serious(self, fail_on: Severity) -> bool:
        """Return whether the change brought this fault, and it is at least as severe as `fail_on`."""
        return not self.preexisting and SEVERITIES.index(self.severity) <= SEVERITIES.index(fail_on)

    def blocks(self, fail_on: Severity) -> bool:
        return self.is_confirmed and self.is_serious(fail_on)
