"""What the scripted model is asked, and what it can do in answer, in terms that fit both agents."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
Event = tuple[str, Json]


@dataclass(frozen=True)
class Request:
    agent: str
    body: Json
    headers: dict[str, str]
    effort: str | None
    tools: list[str]
    schema: Json | None
    prompts: list[str]
    """The user's messages so far, oldest first."""
    tool_results: list[str]
    calls_this_turn: int
    """How many of the tool results came after the last prompt."""

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def prompt(self) -> str:
        return self.prompts[-1]

    @property
    def text(self) -> str:
        """Every string that the model was sent."""
        return "\n".join(strings_in(self.body))


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Reply:
    """A structured reply, given in the way that the agent expects."""

    value: Json


@dataclass(frozen=True)
class Shell:
    """A command, for copair's `run` tool where that is offered, and else for the agent's own shell."""

    command: str
    options: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    """A call of one of the agent's own tools."""

    tool: str
    arguments: Json | str


@dataclass(frozen=True)
class HttpError:
    status: int
    error: Json
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Silence:
    """An answer that begins and never continues."""


@dataclass(frozen=True)
class Disconnect:
    """An answer that begins, and then loses its connection."""


@dataclass(frozen=True)
class Searching:
    """A web search, and then the answer."""

    answer: Say | Reply


Output = Say | Reply | Shell | Call | Searching


@dataclass(frozen=True)
class Costly:
    """An answer that claims to have read so many tokens, as one must for a host to compact its context."""

    output: Output
    input_tokens: int


Action = Output | Costly | HttpError | Silence | Disconnect
Script = Callable[[Request], Action]

# What every scripted answer claims to have used.
INPUT_TOKENS = 1000
OUTPUT_TOKENS = 100


def in_order(*actions: Action) -> Script:
    """Return a script that takes the next action for each request. The last action repeats."""
    upcoming = iter(actions)
    return lambda _: next(upcoming, actions[-1])


def strings_in(value: object) -> list[str]:
    """Return every string in a JSON value, except the values of `type` keys."""
    if isinstance(value, dict):
        return strings_in([item for key, item in value.items() if key != "type"])
    if isinstance(value, list):
        return [string for item in value for string in strings_in(item)]
    if isinstance(value, str):
        return [value]
    return []
