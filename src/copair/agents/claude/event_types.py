"""The fields of Claude Code's events that copair reads."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from copair.agents.turn import ThreadId, Tokens

Dollars = Annotated[float, Meta(ge=0, le=10**9)]
Time = Annotated[float, Meta(ge=0, le=10**10)]


class InitEvent(Struct):
    session_id: ThreadId
    cwd: str
    model: str
    tools: list[str]
    key_source: str = field(default="none", name="apiKeySource")


class RateLimit(Struct, rename="camel"):
    status: str = ""
    resets_at: Time | None = None
    is_using_overage: bool | None = None


class FallbackEvent(Struct):
    fallback_model: str


class Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    """A tool's arguments as the model wrote them, so of any type."""
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Any = None


class _Content(Struct):
    content: list[Block] | str


class MessageEvent(Struct):
    message: _Content
    error: str | None = None
    tool_use_result: Any = None

    @property
    def blocks(self) -> list[Block]:
        if isinstance(self.message.content, str):
            return []
        return self.message.content


class Denial(Struct):
    tool_name: str
    tool_input: Any = None


class ModelUsage(Struct, rename="camel"):
    """The tokens that one model used. A count that a gateway leaves out may be null."""

    input_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None


class ResultEvent(Struct):
    subtype: str
    is_error: bool
    result: str | None = None
    structured_output: Any = None
    terminal_reason: str | None = None
    errors: list[Any] | None = None
    permission_denials: list[Denial] | None = None
    models: dict[str, ModelUsage] | None = field(default=None, name="modelUsage")
    total_cost_usd: Dollars | None = None
