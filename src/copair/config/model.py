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
Dollars = Annotated[float, Meta(gt=0, le=10**9)]
Tokens = Annotated[int, Meta(ge=1, le=10**15)]


class SettingsTable(Struct, forbid_unknown_fields=True, frozen=True):
    """A table of the settings file. An unknown key in it is an error."""


class ModelSettings(SettingsTable, frozen=True):
    model: str | None = None
    effort: Effort = "high"


class Profile(SettingsTable, frozen=True):
    """The model and effort that each agent uses for one kind of work."""

    claude: ModelSettings = ModelSettings()
    codex: ModelSettings = ModelSettings()


class RoleSettings(SettingsTable, frozen=True):
    reviewer: AgentName
    implementer: AgentName | None = None
    lead: AgentName | None = None


class ReviewSettings(SettingsTable, frozen=True):
    lens: str
    fail_on: Severity
    max_parts: Count
    part_kb: Annotated[int, Meta(ge=1, le=800)]
    parallel: Count
    guidance: str
    exclude: list[str]
    run: bool
    script_seconds: Seconds


class Lens(SettingsTable, frozen=True):
    prompt: str
    challenge: bool = False
    effort: Effort | None = None
    investigations: Annotated[list[str], Meta(max_length=6)] = []
    blind_pass: bool = False


class Timeouts(SettingsTable, frozen=True):
    turn_seconds: Seconds
    offline_seconds: Seconds
    stall_seconds: Seconds | None = None
    retry_seconds: Annotated[float, Meta(ge=0, le=10**9)] = 0


class Budget(SettingsTable, frozen=True):
    """The standing limits on spending. None is no limit."""

    tokens: Tokens | None = None
    usd: Dollars | None = None
    daily_tokens: Tokens | None = None
    daily_usd: Dollars | None = None
    deep_tokens: Tokens | None = None
    deep_usd: Dollars | None = None


class StandingBudget(Struct, frozen=True):
    """The `[budget]` settings, as they were when a job was last started or resumed."""

    limits: Budget = Budget()
    sources: dict[str, str] = {}
    """For each limit that is set, the file or variable in which to change it."""
    is_deep: bool = False
    """Whether the job is a review with the deep lens, which has limits of its own."""


class NotifySettings(SettingsTable, frozen=True):
    command: str


class ExtraPermissions(SettingsTable, frozen=True):
    """What the user allows an agent beyond the default fence."""

    add_dirs: list[str] = []
    web_domains: list[str] = []
    mcp_configs: list[str] = []
    allow: list[str] = []
    network: bool = False
    unrestricted: bool = False
    inherit_skills: bool = False
    """Whether a writer gets the user's own skills. This and the next two never reach an agent that only reads."""
    inherit_subagents: bool = False
    inherit_mcp: bool = False


class Checks(SettingsTable, frozen=True):
    timeout_seconds: Seconds
    commands: list[str] = []
    setup: str = ""
    carry: list[str] = []
    outside_sandbox: bool = False
    one_at_a_time: bool = False
    tests: list[str] = []


class WorkspaceSettings(SettingsTable, frozen=True):
    exclude: list[str] = []
    copy_mb: Count = 2000


class BuildSettings(SettingsTable, frozen=True):
    rounds: Count
    plans: str
    risky: list[str]


class WorkSettings(SettingsTable, frozen=True):
    parallel: Annotated[int, Meta(ge=1, le=32)]
    lease_seconds: Annotated[float, Meta(ge=1, le=86_400)]


class BoardServer(SettingsTable, frozen=True):
    url: str


class LoopSettings(SettingsTable, frozen=True):
    stall_rounds: Count


class GuardSettings(SettingsTable, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=1700)]


class SearchSettings(SettingsTable, frozen=True):
    reserve_model: str


class WebSettings(SettingsTable, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=600)]
    allow: list[str]
    proxy_resolves: bool


class Values(SettingsTable, frozen=True):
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
    budget: Budget
    notify: NotifySettings
    profiles: dict[str, Profile]
    lenses: dict[str, Lens]
    fence: ExtraPermissions = ExtraPermissions()
