"""What a turn asks of an agent, what comes of it, and the interface that each agent implements."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct
from msgspec.structs import replace

from copair.base.errors import Failure
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.config.model import AgentName, Effort, ExtraPermissions

if TYPE_CHECKING:  # a command that only prepares a job needs no sandbox
    from copair.sandbox.shell import CommandRunner

Json = dict[str, Any]
Tick = Callable[[], None]
"""Called again and again during a wait, which it ends by raising."""
# For reading events: an id goes on a command line, and a count into records.
ThreadId = Annotated[str, Meta(pattern=r"\A\w[\w-]{0,99}\Z")]
Tokens = Annotated[int, Meta(ge=0, le=10**15)]
# What a command prints when a sandbox has denied it something.
SANDBOX_DENIAL = "Read-only file system|Operation not permitted|Permission denied"


class ModelChoice(Struct, frozen=True, omit_defaults=True):  # a resume compares its digest with the stored one
    agent: AgentName
    model: str | None
    """None leaves the choice to the user's own set-up."""
    effort: Effort
    context_tokens: int | None = None
    """The context window that the turn needs. None leaves it to the agent."""


class Commands(Protocol):
    """Where the `run` tool runs a model's commands during one turn."""

    def shell(self, sandboxed: bool) -> "CommandRunner":
        """Return the shell for a command. Only one that the user named with --allow is not `sandboxed`."""

    def after_command(self) -> str:
        """Undo what a command must not leave behind, and return what the model should be told of that."""

    def guarding(self, undone: list[str]) -> AbstractContextManager[None]:
        """Enclose a turn, and undo the same at its end. The names are added to `undone`."""


class SideShells(Protocol):
    """One conversation's throwaway workspaces, in which `run` works when it is given a side."""

    @property
    def sides(self) -> list[str]:
        """The sides that there are."""

    def shell(self, side: str, on_tick: Tick) -> "CommandRunner":
        """Return the sandboxed shell of a side, and make its workspace if this is the first command there."""

    def for_another_conversation(self) -> AbstractContextManager["SideShells"]:
        """Lend shells for the same sides, which share no workspace with these."""


CheckTool = Callable[[Tick], str]
"""Runs the job's checks and returns a report."""


class Fence(Struct, frozen=True):
    """What an agent can reach during a turn."""

    kind: Literal["read", "write", "web"]
    folder: Path
    dependencies: list[str]
    permissions: ExtraPermissions
    commands: Commands | None = None
    """None for a turn that has nothing to read but its prompt and the web."""
    check: CheckTool | None = None
    deny_read: list[str] = []
    """The secret files in `folder`, where that is the user's own checkout."""
    deny_write: list[str] = []
    """What a writer may not change in `folder`, since it would take effect outside any sandbox later."""
    side_shells: SideShells | None = None
    """None where the code may not be run."""
    old_file: Callable[[str], str] | None = None
    """Returns a file's masked text as it was before the change, or refuses. None if there is no earlier version."""
    has_shell: bool = True
    """False where the files may only be read, since even a read-only shell could execute one."""
    is_read_only: bool = False
    """True for a subagent that works in a writer's folder, and may change nothing there."""

    @contextmanager
    def for_one_conversation(self) -> Iterator["Fence"]:
        """Lend the same fence with workspaces of its own, for one of several conversations that read one folder."""
        if self.side_shells is None:
            yield self
            return
        with self.side_shells.for_another_conversation() as side_shells:
            yield replace(self, side_shells=side_shells)

    @property
    def may_edit(self) -> bool:
        return self.kind == "write" and not self.is_read_only

    @property
    def inherits(self) -> bool:
        """Whether the `inherit_` permissions apply. An unrestricted agent loads the user's set-up by itself."""
        return self.kind == "write" and not self.permissions.unrestricted

    @property
    def inherits_mcp(self) -> bool:
        return self.inherits and self.permissions.inherit_mcp

    @property
    def read_only(self) -> list[str]:
        """The folders outside `folder` that the agent may read."""
        folders = (*self.dependencies, *self.permissions.add_dirs)
        return [folder for folder in folders if not Path(folder).is_relative_to(self.folder)]

    def shown(self, name: str) -> str:
        """Return a path that a model named, relative to `folder` if it is inside that."""
        path = self.folder / name
        if path.is_relative_to(self.folder):
            path = path.relative_to(self.folder)
        return str(path)

    def holds_file(self, path: Path) -> bool:
        """Tell whether a path that a model named is a file inside the fence, and not a secret one."""
        folders = (str(self.folder), *self.read_only)
        try:
            is_masked_copy = self.kind == "read" and path.resolve().is_relative_to(self.folder)
            return (
                path.is_file()
                and not is_secret_file(str(path), tracked=is_masked_copy)
                and any(path.resolve().is_relative_to(folder) for folder in folders)
            )
        except (OSError, ValueError):  # such as a name that is too long, or holds a null byte
            return False


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    """All input tokens, cached or not."""
    cached_input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def since(self, earlier: "Usage") -> "Usage":
        """Return what was used after an earlier total of the same conversation."""
        if self.tokens < earlier.tokens:  # the agent began to count anew
            return self
        cost_usd = None
        if self.cost_usd is not None:
            cost_usd = round(self.cost_usd - (earlier.cost_usd or 0), 8)
        return Usage(
            input_tokens=self.input_tokens - earlier.input_tokens,
            cached_input_tokens=self.cached_input_tokens - earlier.cached_input_tokens,
            output_tokens=self.output_tokens - earlier.output_tokens,
            cost_usd=cost_usd,
        )


class Thread(Struct, frozen=True):
    id: str
    used: Usage = Usage()
    """The total so far, since both agents report usage for the whole conversation."""


class Turn(Struct, frozen=True):
    model_choice: ModelChoice
    fence: Fence
    prompt: str
    schema: Json | None = None
    thread: Thread | None = None
    project: Project | None = None
    """The project that `fence.folder` is a copy of, or is itself."""


class ToolConnection(Struct, frozen=True):
    """How an agent starts copair's MCP server, and the tools that it will find there."""

    command: list[str]
    tools: list[str]
    seconds: int
    """The longest that a call can take."""


class Scratch(Struct, frozen=True):
    """The folders and the tool server that last for one turn."""

    private: Path
    """A folder for the files that set the fence up, out of the reach of any command."""
    temporary: Path
    """A folder for the agent's own temporary files."""
    server: ToolConnection | None

    def folder_for_servers(self) -> Path:
        """Return an empty folder in which to start the MCP servers that a writer inherits.

        They have no sandbox, and in a writer's folder `npx` or `python -m` would run the writer's files.
        """
        return private_folder(self.private / "servers")


class Launch(Struct, frozen=True):
    command: list[str]
    environment: dict[str, str]
    stdin: bytes
    api_key_billed: bool | None = None
    billed_as: str | None = None
    keys: tuple[str, ...] = ()
    """Keys to mask, beyond those that their variable's name gives away."""


class Retry(Struct, frozen=True):
    """A notice that the agent is trying again."""

    cause: Literal["signed_out", "offline", "other"]
    message: str


class Transcript(Struct):
    """What the events of a turn have told so far."""

    thread_id: str | None = None
    model: str | None = None
    fell_back: bool = False
    """Whether `model` took over from the one that was asked for."""
    api_key_billed: bool | None = None
    billed_as: str | None = None
    """What is paid for that is neither a subscription nor an API key, such as a cloud's service."""
    activity: str = "starting"
    model_spoke: bool = False
    retrying: bool = False
    """Whether the agent has sent a retry notice, and made no progress since."""
    seconds_retrying: float = 0
    running: dict[str, str] = {}
    """The tool calls that have begun and not ended, by their id."""
    refused: list[str] = []
    opened: list[str] = []
    good_reads: int = 0
    failed_reads: int = 0
    tools: list[str] = []
    """The names of copair's own tools that the agent was offered."""
    lost_tools: bool = False
    """Whether the agent's connection to the tool server was lost."""
    searched: bool = False
    answer: str = ""
    total_usage: Usage | None = None
    finished: bool = False
    failure: Failure | None = None
    notices: list[str] = []
    """What the user should know of how the turn was set up."""
    noise_bytes: int = 0
    noise_lines: int = 0

    def note_read(self, fence: Fence, names: list[str], failed: bool) -> None:
        """Count an attempt to read. If it worked, those of `names` that are files count as opened."""
        if failed:
            self.failed_reads += 1
        else:
            self.good_reads += 1
            self.opened += [fence.shown(name) for name in names if fence.holds_file(fence.folder / name)]


class Offline(Failure):
    def __init__(self, agent: str, notice: str) -> None:
        super().__init__(
            "unavailable", f"{agent} cannot reach its model service ({notice}). Check the network and any proxy."
        )


class ThreadLost(Failure):
    def __init__(self, agent: str, thread_id: str) -> None:
        super().__init__("agent_error", f"{agent} no longer has the conversation {thread_id}. Start over with --fresh.")


class DeadEnd(Failure):
    """A failure that the same turn would meet again, however long it waited."""

    def __init__(self, agent: str, cause: str) -> None:
        super().__init__("agent_error", f"{agent}: {cause.rstrip('.')}.", advice="Resuming this job would not help.")


class SignIn(Struct, frozen=True):
    usable: bool
    method: str
    api_key: str | None = None
    """Where the key comes from, if one would be billed."""
    remedy: str | None = None
    """What to do, in a case where signing in would not help."""
    cloud: str | None = None
    """The cloud service that would be billed, if any."""


class PluginRegistry(Protocol):
    """The module `plugins` in each agent's package."""

    def invocation(self, plugin: str, skill: str) -> str: ...

    def register(self, executable: str, marketplace: Path, plugin: str) -> None: ...

    def unregister(self, executable: str, plugin: str) -> None: ...

    def is_enabled(self, executable: str, plugin: str) -> bool: ...

    def untrusted_hooks(self, executable: str, plugin: str) -> list[str]: ...


class Agent(Struct, frozen=True, kw_only=True):
    """Everything that copair needs in order to drive one agent's CLI."""

    title: str
    install_command: str
    sign_in_command: str
    reports_cost: bool
    oldest_version: str
    """The oldest version on which the fences have been shown to hold."""
    has_file_tools: bool
    """Whether it can read, search and edit files without any sandbox."""
    denies_new_paths: bool
    """Whether its own edit tool can be kept from a path that does not exist yet."""
    session_variables: tuple[str, ...]
    """The beginnings of the names that it sets for the commands of its own session."""
    home: Callable[[], Path]
    sign_in_status: Callable[[str], SignIn]
    denied_commands: Callable[[], list[str]]
    """Returns the user's own deny rules for commands, as patterns in which `*` stands for any text."""
    key_variables: Callable[[], list[str]]
    """Returns the variables that hold its provider's keys, which can have any name."""
    check_permissions: Callable[[ExtraPermissions], None]
    """Refuses an option that it cannot honour."""
    model_choice: Callable[[str, str | None, Effort, bool], ModelChoice]
    """Returns what to ask for, given the executable, a model, an effort and whether the user chose that model."""
    largest_window: Callable[[str, str | None], int | None]
    """Returns the most tokens that a model can hold, given the executable and the model, or None if it is unknown."""
    max_prompt_characters: int | None
    launch: Callable[[Turn, str, dict[str, str], Scratch], Launch]
    """Returns how to start a turn, given the executable and the environment."""
    read_event: Callable[[Json, Turn, Transcript], Retry | bool]
    """Adds an event to the transcript, and tells whether it shows progress."""
    read_stderr: Callable[[str, Turn], Failure | None]
    """Returns a failure that the agent reports only on stderr."""
    interactive: Callable[[str, ModelChoice, str], list[str]]
    """Returns the command that continues a conversation, given by its id, in the agent's own interface."""


def require_fence(holds: bool, agent: str, problem: str) -> None:
    """End the turn as `fence` unless the agent runs as it was set up to."""
    if not holds:
        advice = "Managed settings or a wrapper may be overriding it. Run `copair doctor --probe`."
        raise Failure("fence", f"{agent} did not run as it was asked to: {problem}. {advice}")
