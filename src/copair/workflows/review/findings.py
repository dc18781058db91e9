"""A claim is what a reviewer replies. A finding is that claim as copair stores it, once it is checked."""

from typing import Literal

import msgspec
from msgspec import Struct

from copair.agents.replies import Reply
from copair.config.model import SEVERITIES, AgentName, Severity
from copair.workspace.sides import Side

Status = Literal["verified", "disputed", "unverified", "withdrawn"]
ProofOutcome = Literal["regression", "fails_both", "not_reproduced", "flaky", "not_run"]
WitnessRuling = Literal["fix_first", "can_wait", "wrong"]

NO_WORKSPACE = "no workspace could be made"
KEPT_BEING_KILLED = "it was killed at every try, perhaps for lack of memory"
_SIGKILL = 9
QUOTE_IS_GONE = "an earlier review quoted this code, which has since changed"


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
    repro: str | None = None
    cwe: str | None = None
    exploitability: str | None = None

    @property
    def script(self) -> str | None:
        """The script, unless it is blank."""
        if self.repro and self.repro.strip():
            return self.repro
        return None


class Withdrawal(Reply, frozen=True):
    id: str
    reason: str


class ScriptRun(Struct, frozen=True):
    exit_code: int | None
    """None if it ran out of time, which counts as a failure."""
    output: str
    seconds: float = 0

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def was_killed(self) -> bool:
        """Whether it or its supervisor got SIGKILL, as from a system that is out of memory."""
        return self.exit_code in (128 + _SIGKILL, -_SIGKILL)

    @property
    def ending(self) -> str:
        if self.exit_code is None:
            return "ran out of time"
        return f"exit code {self.exit_code}"


class Proof(Struct, frozen=True):
    """What happened when copair ran a finding's script before and after the change."""

    outcome: ProofOutcome
    old: ScriptRun | None = None
    new: ScriptRun | None = None
    reason: str | None = None
    """Why it was not run, or what else the outcome alone does not tell."""

    @property
    def outputs(self) -> str:
        """Both sides' endings and output, for a prompt."""
        runs = {"before": self.old, "after": self.new}
        return "\n".join(f"{when} the change, {run.ending}:\n{run.output}" for when, run in runs.items() if run)


class Testimony(Struct, frozen=True):
    """What the second witness said of a medium finding."""

    agent: AgentName
    ruling: WitnessRuling | None
    """None if it gave none. `reason` then says why."""
    reason: str
    wrote_the_change: bool


class Dismissal(Struct, frozen=True):
    """A person's decision that a finding is not to block."""

    id: str
    reason: str
    by: str
    shared: bool = False
    """Whether it is kept in the repository or on a pull request, and not only on this machine."""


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
    """Why it is unverified, withdrawn or fixed, or what else has become of its quote or its script."""
    excerpt: Excerpt | None = None
    debate: Debate | None = None
    also: tuple[Duplicate, ...] = ()
    repro: str | None = None
    """A shell script that exits 0 when the behaviour is right."""
    proof: Proof | None = None
    witness: Testimony | None = None
    seconded: bool = False
    """Whether a proof or a witness makes this finding block, though its severity alone would not."""
    cwe: str | None = None
    exploitability: str | None = None
    dismissal: Dismissal | None = None
    progress: Literal["new", "still_open", "fixed"] | None = None
    """What has become of it since the review before. None if there was no such review."""
    key: str = ""
    """What the memory of a branch or a session knows it by, once it has been carried to a later review."""

    @classmethod
    def unverified(cls, claim: Claim, by: AgentName) -> "Finding":
        fields = {**msgspec.structs.asdict(claim), "repro": claim.script}
        return msgspec.convert({**fields, "status": "unverified", "by": [by]}, cls)

    @property
    def claim(self) -> Claim:
        return msgspec.convert(self, Claim, from_attributes=True)

    @property
    def is_open(self) -> bool:
        return self.status != "withdrawn" and self.dismissal is None

    @property
    def is_confirmed(self) -> bool:
        return self.status in ("verified", "disputed")

    @property
    def quote_is_gone(self) -> bool:
        """Whether it was carried from an earlier review, and the code that it quotes has changed since."""
        return self.note == QUOTE_IS_GONE

    @property
    def is_proved(self) -> bool:
        """Whether its script passes before the change, and fails after it."""
        return self.proof is not None and self.proof.outcome == "regression" and self.status != "withdrawn"

    @property
    def proof_was_prevented(self) -> bool:
        """Whether a fault of the machine kept its script from showing anything."""
        return self.proof is not None and (self.proof.reason or "").startswith((NO_WORKSPACE, KEPT_BEING_KILLED))

    @property
    def is_undecided(self) -> bool:
        """Whether the proof that was prevented could have made it block. Only such findings go to a witness."""
        return self.proof_was_prevented and self.is_open and self.witness is not None and not self.seconded

    @property
    def has_failing_script(self) -> bool:
        """Whether its script failed both times after the change, so that a pass would show a fix."""
        return self.proof is not None and self.proof.outcome in ("regression", "fails_both")

    @property
    def place(self) -> str:
        if self.line_end > self.line_start:
            return f"{self.file}:{self.line_start}-{self.line_end}"
        return f"{self.file}:{self.line_start}"

    def is_graver_than(self, other: "Finding") -> bool:
        return SEVERITIES.index(self.severity) < SEVERITIES.index(other.severity)

    def outweighs(self, other: "Finding") -> bool:
        """Tell whether this report of a fault is more severe than another, or has a proof that the other lacks."""
        other_was_proved = other.proof is not None and other.proof.outcome == "regression"
        return self.is_graver_than(other) or (self.is_proved and not other_was_proved)

    def is_serious(self, fail_on: Severity) -> bool:
        """Return whether the change brought this fault, and it is seconded or at least as severe as `fail_on`."""
        is_severe = SEVERITIES.index(self.severity) <= SEVERITIES.index(fail_on)
        return not self.preexisting and not self.dismissal and (is_severe or self.seconded)

    def blocks(self, fail_on: Severity) -> bool:
        return self.is_confirmed and self.is_serious(fail_on)
