"""Records the tokens and money that each turn used, and enforces a job's budget."""

from collections.abc import Sequence

from msgspec import Struct

from copair.agents.turn import Usage
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project, state_home
from copair.config.model import AgentName
from copair.jobs.folder import JobFolder, Limits

LEDGER = "usage-v1.jsonl"


class TurnUsage(Struct, frozen=True):
    time: float
    kind: str
    step: str
    agent: AgentName
    model: str | None
    api_key_billed: bool | None
    usage: Usage
    billed_as: str | None = None
    fell_back: bool = False


class Spending(Struct, frozen=True):
    turns: int = 0
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """None unless the cost of every turn is known."""
    known_cost_usd: float | None = None
    api_key_billed: bool | None = None
    billed_as: list[str] = []
    """What was paid for other than by an API key: extra usage, or a cloud's service."""
    fallback_models: list[str] = []
    """The models that answered in place of one that was asked for."""


def entries(folder: JobFolder) -> list[TurnUsage]:
    return records.read_lines(folder.usage_file, TurnUsage)[0]


def record(folder: JobFolder, project: Project, entry: TurnUsage) -> None:
    """Add an entry to the job, to the run that started it, and to the project's ledger, which outlasts both."""
    records.append(folder.usage_file, entry)
    if parent := folder.stored().parent:
        records.append(folder.sibling(parent).usage_file, entry)
    records.append(project.state / LEDGER, entry)


def ledger(project: Project | None) -> list[TurnUsage]:
    """Return the entries of one project or, given None, of every project."""
    files = [project.state / LEDGER] if project else state_home().glob(f"projects/*/{LEDGER}")
    return [entry for file in files for entry in records.read_lines(file, TurnUsage)[0]]


def total(turns: Sequence[TurnUsage]) -> Spending:
    costs = [turn.usage.cost_usd for turn in turns if turn.usage.cost_usd is not None]
    known_cost = None
    if costs:
        known_cost = round(sum(costs), 6)
    return Spending(
        turns=len(turns),
        input_tokens=sum(turn.usage.input_tokens for turn in turns),
        cached_input_tokens=sum(turn.usage.cached_input_tokens for turn in turns),
        output_tokens=sum(turn.usage.output_tokens for turn in turns),
        cost_usd=known_cost if len(costs) == len(turns) else None,
        known_cost_usd=known_cost,
        api_key_billed=_any_billed(turns),
        billed_as=sorted({turn.billed_as for turn in turns if turn.billed_as}),
        fallback_models=sorted({turn.model for turn in turns if turn.fell_back and turn.model}),
    )


def _any_billed(turns: Sequence[TurnUsage]) -> bool | None:
    """Tell whether any turn was billed to an API key, or return None if that is not known."""
    if any(turn.api_key_billed for turn in turns):
        return True
    if any(turn.api_key_billed is None for turn in turns):
        return None
    return False


def check_budget(folder: JobFolder, limits: Limits) -> None:
    """Fail if the job has used up its tokens or its money."""
    if parent := folder.stored().parent:  # the builds of a run share its budget
        folder = folder.sibling(parent)
    spent = total(entries(folder))
    tokens, cost = spent.input_tokens + spent.output_tokens, spent.known_cost_usd or 0
    if limits.budget_tokens is not None and tokens >= limits.budget_tokens:
        used, flag = f"{tokens:,} of its {limits.budget_tokens:,} tokens", "--budget-tokens"
    elif limits.budget_usd is not None and cost >= limits.budget_usd:
        used, flag = f"${cost:g} of its ${limits.budget_usd:g}", "--budget-usd"
    else:
        return
    raise Failure(
        "budget", f"The job has used {used}.", advice=f"`copair jobs resume {folder.id} {flag} N` raises the budget."
    )
