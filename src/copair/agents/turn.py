"""What a turn asks of an agent, what comes of it, and the interface that each agent implements."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct

from copair.config.model import AgentName, Effort, Widening
from copair.errors import Failure
from copair.project import SHARED_FOLDER
from copair.secrets import is_secret_file

Json = dict[str, Any]
# For reading events: an id goes on a command line, and a count into records.
ThreadId = Annotated[str, Meta(pattern=r"\A\w[\w-]{0,99}\Z")]
Tokens = Annotated[int, Meta(ge=0, le=10**15)]
PROTECTED = (".git", ".agents", ".claude", ".codex", ".mcp.json", SHARED_FOLDER)
# How a command that a sandbox has stopped complains.
SANDBOX_DENIAL = "Read-only file system|Operation not permitted|Permission denied"


class Speaker(Struct, frozen=True):
    agent: AgentName
    model: str | None
    """None leaves the choice to the user's own set-up."""
    effort: Effort


class Fence(Struct, frozen=True):
    kind: Literal["read", "write", "web"]
    folder: Path
    dependencies: list[str]
    widening: Widening
    hidden: list[str] = []
    """What a writer's commands may not read. `folder` itself may lie inside one of these."""
    commands: list[str] = []
    """The user's checks, which a writer may run even where there is no sandbox."""

    guarded: list[str] = []
    """More that is `protected`: the project's hooks and installed programs."""

    @property
    def protected(self) -> list[str]:
        """What a writer may not change in its folder, since it would take effect outside any sandbox later."""
        return [*(str(self.folder / name) for name in PROTECTED), *self.guarded]

    @property
    def read_only(self) -> list[str]:
        """The folders that are open beside its own."""
        folders = (*self.dependencies, *self.widening.add_dirs)
        return [folder for folder in folders if not Path(folder).is_relative_to(self.folder)]

    def holds_file(self, path: Path) -> bool:
        """Whether a path that a model named is a file inside the fence."""
        folders = (str(self.folder), *self.read_only)
        try:
            return (
                path.is_file()
                and not is_secret_file(str(path))
                and any(path.resolve().is_relative_to(folder) for folder in folders)
            )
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
class Scratch:
    """Two folders that last for one turn."""

    private: Path
    """For the files that set the fence up, out of the reach of any command."""
    temporary: Path
    """For the agent's commands."""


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
    running: dict[str, str] = field(default_factory=dict)
    """The tool calls that have begun and not ended, by their id."""
    refused: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)
    searched: bool = False
    answer: str = ""
    total_usage: Usage | None = None
    finished: bool = False
    failure: Failure | None = None
    noise_bytes: int = 0
    noise_lines: int = 0


class Offline(Failure):
    def __init__(self, agent: str, notice: str) -> None:
        super().__init__(
            "agent_error", f"{agent} cannot reach its model service ({notice}). Check the network and any proxy."
        )


class ThreadLost(Failure):
    def __init__(self, agent: str, thread_id: str) -> None:
        super().__init__("agent_error", f"{agent} no longer has the conversation {thread_id}. Start over with --fresh.")


class SignIn(Struct, frozen=True):
    usable: bool
    method: str
    api_key: str | None = None
    """Where the key comes from, if one would be billed."""
    remedy: str | None = None
    """Where to sign in would not help."""


class PluginRegistry(Protocol):
    """The module `plugins` in each agent's package."""

    def invocation(self, plugin: str, skill: str) -> str: ...

    def register(self, executable: str, marketplace: Path, plugin: str) -> None: ...

    def unregister(self, executable: str, plugin: str) -> None: ...

    def is_enabled(self, executable: str, plugin: str) -> bool: ...

    def untrusted_hooks(self, executable: str, plugin: str) -> list[str]: ...


class Agent(Protocol):
    """Each agent is a module with these members."""

    TITLE: str
    INSTALL: str
    SIGN_IN: str
    REPORTS_COST: bool
    OLDEST_VERSION: str
    """The oldest on which the fences have been shown to hold."""
    PLACEHOLDERS: tuple[str, ...]
    """Patterns for the empty files and folders that its sandbox can leave in a writer's folder."""
    SESSION_VARIABLES: tuple[str, ...]
    """The beginnings of the names that it sets for the commands of its own session."""

    def home(self) -> Path: ...

    def sign_in_status(self, executable: str) -> SignIn: ...

    def check_widening(self, widening: Widening) -> None:
        """Refuse an option that it cannot honour."""

    def speaker(self, executable: str, model: str | None, effort: Effort, chosen: bool) -> Speaker:
        """What to ask for. `chosen` is false where `model` is merely the shipped default."""

    def launch(self, turn: Turn, executable: str, environment: dict[str, str], scratch: Scratch) -> Launch: ...

    def read_event(self, event: Json, turn: Turn, transcript: Transcript) -> Retry | bool:
        """Add an event to the transcript. True if it shows progress. One of a known kind must have its shape."""

    def finish(self, turn: Turn, transcript: Transcript) -> None:
        """Add what the events leave out."""

    def interactive(self, executable: str, speaker: Speaker, thread_id: str) -> list[str]:
        """The command that continues a conversation in its own interface."""

    def read_stderr(self, text: str, turn: Turn) -> Failure | None:
        """The failure that it reports only there."""
