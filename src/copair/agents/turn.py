"""What a turn asks of an agent, what comes of it, and the interface that each agent implements."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct

from copair.config.model import AgentName, Effort, Widening
from copair.errors import Failure

Json = dict[str, Any]


class Speaker(Struct, frozen=True):
    agent: AgentName
    model: str | None
    """None leaves the choice to the user's own set-up."""
    effort: Effort


class Fence(Struct, frozen=True):
    kind: Literal["read"]
    folder: Path
    dependencies: list[str]
    widening: Widening

    def holds_file(self, path: Path) -> bool:
        """Whether a path that a model named is a file inside the fence."""
        folders = (str(self.folder), *self.dependencies, *self.widening.add_dirs)
        try:
            return path.is_file() and any(path.resolve().is_relative_to(folder) for folder in folders)
        except OSError:  # too long to be a name
            return False


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    """All of them, cached or not."""
    cached_input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def since(self, earlier: "Usage") -> "Usage":
        if self.tokens < earlier.tokens:  # the agent began to count anew
            return self
        return Usage(
            self.input_tokens - earlier.input_tokens,
            self.cached_input_tokens - earlier.cached_input_tokens,
            self.output_tokens - earlier.output_tokens,
            None if self.cost_usd is None else round(self.cost_usd - (earlier.cost_usd or 0), 8),
        )


class Thread(Struct, frozen=True):
    id: str
    used: Usage = Usage()
    """The total so far, since both agents report usage for the whole conversation."""


@dataclass(frozen=True)
class Turn:
    speaker: Speaker
    fence: Fence
    prompt: str
    schema: Json | None = None
    thread: Thread | None = None


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]
    stdin: bytes
    api_key_billed: bool | None = None
    keys: tuple[str, ...] = ()
    """Keys to mask, beyond those that their variable's name gives away."""


@dataclass(frozen=True)
class Retry:
    """A notice that the agent is trying again."""

    cause: Literal["signed_out", "offline", "other"]
    message: str


@dataclass
class Transcript:
    """What the events of a turn have told so far."""

    thread_id: str | None = None
    model: str | None = None
    api_key_billed: bool | None = None
    activity: str = "starting"
    model_spoke: bool = False
    running: set[str] = field(default_factory=set)
    """The tool calls that have begun and not ended."""
    opened: list[str] = field(default_factory=list)
    answer: str = ""
    total_usage: Usage | None = None
    finished: bool = False
    failure: Failure | None = None


class ThreadLost(Failure):
    def __init__(self, agent: str, thread_id: str) -> None:
        super().__init__("agent_error", f"{agent} no longer has the conversation {thread_id}. Start over with --fresh.")


class Agent(Protocol):
    """Each agent is a module with these members."""

    TITLE: str
    INSTALL: str
    SIGN_IN: str
    REPORTS_COST: bool
    SESSION_ID_VARIABLE: str
    SESSION_VARIABLES: tuple[str, ...]
    """The beginnings of the names that it sets for the commands of its own session."""

    def home(self) -> Path: ...

    def check_widening(self, widening: Widening) -> None:
        """Refuse an option that it cannot honour."""

    def speaker(self, executable: str, model: str | None, effort: Effort, chosen: bool) -> Speaker:
        """What to ask for. `chosen` is false where `model` is merely the shipped default."""

    def launch(self, turn: Turn, executable: str, environment: dict[str, str], scratch: Path) -> Launch: ...

    def read_event(self, event: Json, turn: Turn, transcript: Transcript) -> Retry | bool:
        """Add an event to the transcript. True if it shows progress."""

    def read_stderr(self, text: str, turn: Turn) -> Failure | None:
        """The failure that it reports only there."""
