"""Records the tokens and money that each turn used, and enforces the budgets."""

import math
import time
from collections.abc import Sequence

from msgspec import Struct

from copair.agents.turn import Usage
from copair.base import records
from copair.base.environment import refuse_if_confined
from copair.base.errors import Failure
from copair.base.homes import state_home
from copair.base.project import Project
from copair.config.model import AgentName, StandingBudget
from copair.jobs.folder import JobFolder, Limits, Record

LEDGER = "usage-v1.jsonl"
_UNITS = ("tokens", "usd")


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


def spent_by(folder: JobFolder) -> Spending:
    return total(entries(folder))


def _any_billed(turns: Sequence[TurnUsage]) -> bool | None:
    """Tell whether any turn was billed to an API key, or return None if that is not known."""
    if any(turn.api_key_billed for turn in turns):
        return True
    if any(turn.api_key_billed is None for turn in turns):
        return None
    return False


def refuse_raise_if_confined(budget: StandingBudget, limits: Limits, before: Limits) -> None:
    """In confined mode, refuse a new --budget-tokens or --budget-usd that is above a standing limit."""
    options = (("tokens", limits.budget_tokens, before.budget_tokens), ("usd", limits.budget_usd, before.budget_usd))
    for unit, asked, earlier in options:
        if asked is None or asked == earlier:
            continue
        for name in _limits_on_a_job(budget, unit):
            limit = getattr(budget.limits, name)
            if not asked <= limit:  # NaN is neither above nor below
                refuse_if_confined(f"raise budget.{name}, which is {_amount(limit, unit)}")


def check_budget(folder: JobFolder, limits: Limits) -> None:
    """Fail if the job, or the day, has used up its tokens or its money."""
    folder, limits = _budget_holder(folder, limits)
    job, turns = folder.stored(), entries(folder)
    if cause := why_day_is_spent(job.budget):
        advice = f"After midnight, or once you have raised it, `copair jobs resume {job.id}` continues the job."
        raise Failure("budget", cause, advice=advice)
    for unit in _UNITS:
        if failure := _over_budget(job, turns, limits, unit):
            raise failure


def options_to_go_on(folder: JobFolder, limits: Limits) -> list[str]:
    """Return the options of `jobs resume` that allow as much again, for each of the job's limits that is used up."""
    folder, limits = _budget_holder(folder, limits)
    job, turns = folder.stored(), entries(folder)
    spent = total(turns)
    doubled = {
        "tokens": str(2 * (spent.input_tokens + spent.output_tokens)),
        "usd": f"{math.ceil(200 * (spent.known_cost_usd or 0)) / 100:.2f}",
    }
    return [f"--budget-{unit} {doubled[unit]}" for unit in _UNITS if _over_budget(job, turns, limits, unit)]


def dollar_limits(folder: JobFolder, limits: Limits) -> list[str]:
    """Return the option and the settings that limit a job in dollars. `deep_tokens` makes up for `deep_usd`."""
    folder, limits = _budget_holder(folder, limits)
    standing = folder.stored().budget.limits
    names = []
    if limits.budget_usd is not None:
        names.append("--budget-usd")
    elif standing.usd is not None:
        names.append("budget.usd")
    if standing.daily_usd is not None:
        names.append("budget.daily_usd")
    return names


def _budget_holder(folder: JobFolder, limits: Limits) -> tuple[JobFolder, Limits]:
    """Return the job whose budget applies, and its limits. A run may have been given more since a build began."""
    if parent := folder.stored().parent:
        run = folder.sibling(parent)
        return run, run.stored().limits
    return folder, limits


def why_day_is_spent(budget: StandingBudget) -> str | None:
    """Return which daily limit has been used up, as a sentence, if one has."""
    daily = {"tokens": budget.limits.daily_tokens, "usd": budget.limits.daily_usd}
    if not any(daily.values()):
        return None
    today = time.localtime()[:3]
    turns = [turn for turn in ledger(None) if time.localtime(turn.time)[:3] == today]
    for unit, limit in daily.items():
        if limit and (used := _exhausted(turns, limit, unit)):
            name = f"daily_{unit}"
            return f"Today's jobs, in all projects, have used {used} that {_setting(budget, name)} allows."
    return None


def _over_budget(job: Record, turns: Sequence[TurnUsage], limits: Limits, unit: str) -> Failure | None:
    """Return the failure of a job that has used up one of its own limits in this unit."""
    advice = f"`copair jobs resume {job.id} --budget-{unit} N` raises the budget."
    option = getattr(limits, f"budget_{unit}")
    if option is not None:
        if used := _exhausted(turns, option, unit):
            return Failure("budget", f"The job has used {used} that --budget-{unit} allows.", advice=advice)
        return None
    for name in _limits_on_a_job(job.budget, unit):
        if used := _exhausted(_counted_by(name, turns), getattr(job.budget.limits, name), unit):
            cause = f"The job has used {used} that {_setting(job.budget, name)} allows."
            return Failure("budget", cause, advice=f"{advice} Only the user may do that, without --confined.")
    return None


def _limits_on_a_job(budget: StandingBudget, unit: str) -> list[str]:
    """Return the names of the standing limits on one job in this unit, which an option takes the place of."""
    names = [unit]
    if budget.is_deep:
        names.append(f"deep_{unit}")
    return [name for name in names if getattr(budget.limits, name) is not None]


def _counted_by(name: str, turns: Sequence[TurnUsage]) -> Sequence[TurnUsage]:
    """Return those of a job's turns that count towards a standing limit."""
    paid_by_use = [turn for turn in turns if turn.api_key_billed or turn.billed_as]
    if name == "deep_usd":
        return paid_by_use
    if name == "deep_tokens":
        return [turn for turn in paid_by_use if turn.usage.cost_usd is None]
    return turns


def _exhausted(turns: Sequence[TurnUsage], limit: float, unit: str) -> str | None:
    """Return how much of a limit the turns have used, in words, if they have used all of it."""
    spent = total(turns)
    tokens, cost = spent.input_tokens + spent.output_tokens, spent.known_cost_usd or 0
    if unit == "tokens" and tokens >= limit:
        return f"{tokens:,} of the {_amount(limit, unit)}"
    if unit == "usd" and cost >= limit:
        return f"${cost:g}, counting reported cost only, of the {_amount(limit, unit)}"
    return None


def _amount(number: float, unit: str) -> str:
    if unit == "usd":
        return f"${number:g}"
    return f"{number:,} tokens"


def _setting(budget: StandingBudget, name: str) -> str:
    return f"budget.{name} ({budget.sources[name]})"
