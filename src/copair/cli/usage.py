"""`copair usage`."""

import time
from collections import defaultdict
from datetime import date

import click
from msgspec.structs import asdict

from copair.base.project import find_project
from copair.base.text import count
from copair.cli.output import json_option, print_json, print_table, tell
from copair.jobs import usage_log
from copair.jobs.usage_log import Spending
from copair.workflows.reports.wording import cost

SECONDS_PER_DAY = 24 * 60 * 60


@click.command()
@click.option("--days", type=click.IntRange(min=1), default=30, metavar="N", help="How far back to go. [30]")
@click.option("--all", "every_project", is_flag=True, help="Of every project, not only this one.")
@json_option
def usage(days: int, every_project: bool, as_json: bool) -> None:
    """Total tokens and cost by day, agent and kind of job. Codex reports no cost.

    \b
    Example:
      copair usage --days 7 --all
    """
    since = time.time() - days * SECONDS_PER_DAY
    project = None if every_project else find_project()
    turns = [turn for turn in usage_log.ledger(project) if turn.time >= since]
    groups = defaultdict(list)
    for turn in turns:
        groups[date.fromtimestamp(turn.time).isoformat(), turn.agent, turn.kind].append(turn)
    totals = {key: usage_log.total(groups[key]) for key in sorted(groups)}
    if as_json:
        rows = [
            {"day": day, "agent": agent, "kind": kind, **asdict(spent)} for (day, agent, kind), spent in totals.items()
        ]
        print_json({"rows": rows, "total": usage_log.total(turns)})
    elif turns:
        heading = ("DAY", "AGENT", "KIND", "TURNS", "TOKENS IN", "OF THEM CACHED", "TOKENS OUT", "COST")
        lines = [(*key, *_figures(spent)) for key, spent in totals.items()]
        print_table([heading, *lines, ("total", "", "", *_figures(usage_log.total(turns)))])
    else:
        tell(f"No turns in the last {count(days, 'day')}.")


def _figures(spent: Spending) -> list[str]:
    counts = (spent.turns, spent.input_tokens, spent.cached_input_tokens, spent.output_tokens)
    return [*(f"{number:,}" for number in counts), cost(spent)]
