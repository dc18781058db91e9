"""The shape of the settings. defaults.toml has their values and says what each is for."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

AgentName = Literal["claude", "codex"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Severity = Literal["critical", "high", "medium", "low"]
AGENTS: tuple[AgentName, ...] = get_args(AgentName)
EFFORTS: tuple[Effort, ...] = get_args(Effort)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=10**9)]  # a record cannot hold infinity


class Section(Struct, forbid_unknown_fields=True, frozen=True):
    pass


class Choice(Section, frozen=True):
    model: str | None = None
    effort: Effort = "high"


class Profile(Section, frozen=True):
    claude: Choice = Choice()
    codex: Choice = Choice()


class RoleSettings(Section, frozen=True):
    reviewer: AgentName
    implementer: AgentName | None = None
    lead: AgentName | None = None


class ReviewSettings(Section, frozen=True):
    lens: str
    fail_on: Severity
    max_parts: Count
    part_kb: Annotated[int, Meta(ge=1, le=800)]
    parallel: Count
    guidance: str
    exclude: list[str]


class Lens(Section, frozen=True):
    prompt: str
    challenge: bool = False
    effort: Effort | None = None
    investigations: Annotated[list[str], Meta(max_length=4)] = []


class Timeouts(Section, frozen=True):
    turn_seconds: Seconds
    offline_seconds: Seconds
    stall_seconds: Seconds | None = None


class ExtraPermissions(Section, frozen=True):
    add_dirs: list[str] = []
    web_domains: list[str] = []
    mcp_configs: list[str] = []
    allow: list[str] = []
    network: bool = False
    unrestricted: bool = False


class Checks(Section, frozen=True):
    timeout_seconds: Seconds
    commands: list[str] = []
    setup: str = ""
    carry: list[str] = []
    outside_sandbox: bool = False
    one_at_a_time: bool = False


class WorkspaceSettings(Section, frozen=True):
    exclude: list[str] = []
    copy_mb: Count = 2000


class BuildSettings(Section, frozen=True):
    rounds: Count
    plans: str
    risky: list[str]


class WorkSettings(Section, frozen=True):
    parallel: Annotated[int, Meta(ge=1, le=32)]
    lease_seconds: Annotated[float, Meta(ge=1, le=86_400)]


class BoardServer(Section, frozen=True):
    url: str


class LoopSettings(Section, frozen=True):
    stall_rounds: Count


class GuardSettings(Section, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=1700)]


class SearchSettings(Section, frozen=True):
    reserve_model: str


class WebSettings(Section, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=600)]
    allow: list[str]
    proxy_resolves: bool


class Values(Section, frozen=True):
    roles: RoleSettings
    review: ReviewSettings
    build: BuildSettings
    work: WorkSettings
    checks: Checks
    workspace: WorkspaceSettings
    loop: LoopSettings
    guard: GuardSettings
    search: SearchSettings
    web: WebSettings
    limits: Timeouts
    profiles: dict[str, Profile]
    lenses: dict[str, Lens]
    fence: ExtraPermissions = ExtraPermissions()
