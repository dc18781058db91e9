"""What each agent has used, day by day, from the ledger that `copair usage` reads."""

from collections import defaultdict
from datetime import datetime, timedelta

from copair.base.project import Project
from copair.board.model import Fields
from copair.config.model import AGENTS
from copair.jobs import usage_log

DAYS = 14


def by_day(project: Project) -> Fields:
    """Return each agent's spending on each of the last days, by local time, and over all of them."""
    today = datetime.now().astimezone().date()
    days = [today - timedelta(ago) for ago in reversed(range(DAYS))]
    turns = defaultdict(list)
    for turn in usage_log.ledger(project):
        turns[datetime.fromtimestamp(turn.time).astimezone().date(), turn.agent].append(turn)
    return {
        "days": [{"day": day, **{agent: usage_log.total(turns[day, agent]) for agent in AGENTS}} for day in days],
        "totals": {agent: usage_log.total([turn for day in days for turn in turns[day, agent]]) for agent in AGENTS},
    }
