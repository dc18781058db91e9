"""Prepares the request for a search, a piece of research or a check of citations."""

import msgspec

from copair.agents import drivers
from copair.agents.turn import ModelChoice
from copair.base.errors import Refused
from copair.base.secrets import mask
from copair.base.text import count
from copair.config import layers
from copair.config.model import AgentName
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.research import cite_workflow, model, search_workflow
from copair.workflows.research.citations import Citation

MAX_CITATIONS = 1000


def prepare_search(setup: JobSetup, question: str, agent: AgentName | None) -> PreparedJob:
    searcher, notices = _searcher(setup, agent, "search")
    values = setup.settings.values
    reserve_model = None
    if searcher.agent == "codex":
        reserve_model = values.search.reserve_model
    request = search_workflow.Request(
        question=mask(question),
        model_choice=searcher,
        reserve_model=reserve_model or None,
        permissions=setup.permissions,
        timeouts=values.limits,
        notices=notices,
    )
    return PreparedJob(request, question)


def prepare_research(
    setup: JobSetup, question: str, *, agent: AgentName | None, depth: model.Depth, profile: str, go: bool
) -> PreparedJob:
    searcher, notices = _searcher(setup, agent, "research")
    request = model.Request(
        source=setup.project,
        question=mask(question),
        depth=depth,
        go=go,
        thinker=setup.model(searcher.agent, profile),
        searcher=searcher,
        permissions=setup.permissions,
        timeouts=setup.settings.values.limits,
        web=layers.web_settings(setup.settings),
        notices=notices,
    )
    return PreparedJob(request, question)


def prepare_cite(setup: JobSetup, text: str, source: str) -> PreparedJob:
    """Prepare a check of the citations in `text`. `source` names its file in messages."""
    try:
        citations = msgspec.json.decode(text, type=list[Citation])
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f'{source}: {error}. It must be a JSON array of {{"claim", "url", "quote"}}.') from error
    if len(citations) > MAX_CITATIONS:
        raise Refused(f"{source} has over {MAX_CITATIONS:,} citations, which is the limit.")
    request = cite_workflow.Request(citations, layers.web_settings(setup.settings))
    return PreparedJob(request, count(len(citations), "citation"))


def _searcher(setup: JobSetup, agent: AgentName | None, profile: str) -> tuple[ModelChoice, list[str]]:
    notices: list[str] = []
    if agent is None:
        agent, notices = drivers.preferred_or_only("codex")
    setup.open_only_the_web()
    return setup.model(agent, profile), notices
