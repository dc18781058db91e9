"""`copair search`, `copair research` and `copair cite`."""

from pathlib import Path

import click
import msgspec

from copair.agents import roster, widening
from copair.agents.turn import Speaker
from copair.cli.options import JobOptions, free_text, job_options, required_text
from copair.cli.starting import new_job, start_job
from copair.config import layers
from copair.config.layers import Settings
from copair.config.model import AGENTS, AgentName, Widening
from copair.errors import Refused
from copair.findings.citations import Citation
from copair.jobs import spending
from copair.project import locate
from copair.research import cite_workflow, model, search_workflow
from copair.secrets import mask
from copair.text import count

MOST_CITATIONS = 1000
question_argument = click.argument("question", required=False)
file_option = click.option("--file", metavar="PATH", help="Read the question from a file.")
agent_option = click.option("--agent", type=click.Choice(AGENTS), help="Who searches. [codex]")


@click.command()
@question_argument
@file_option
@agent_option
@job_options
def search(job: JobOptions, question: str | None, file: str | None, agent: AgentName | None) -> int:
    """Answer one question from a web search, with its links.

    \b
    Example:
      copair search "Which PostgreSQL versions are still supported?"
    """
    text, project = mask(required_text(question, file, "the question")), locate(Path.cwd())
    with new_job(project, job.host) as folder:
        settings = layers.load(project)
        speaker, fence, notices = _searcher(agent, settings, job)
        reserve = settings.values.search.reserve_model or None if speaker.agent == "codex" else None
        request = search_workflow.Request(text, speaker, reserve, fence, settings.values.limits, notices)
        return start_job(folder, project, "search", text, request, job)


@click.command()
@question_argument
@file_option
@agent_option
@click.option(
    "--depth",
    type=click.Choice(list(model.DEPTHS)),
    default="standard",
    help="3, 5 or 7 questions, in 1, 2 or 3 rounds. [standard]",
)
@click.option(
    "--profile", default="research", metavar="NAME", help="Who plans and writes; rnd thinks harder. [research]"
)
@click.option("--go", is_flag=True, help="Do not wait for your approval of the plan.")
@job_options
def research(
    job: JobOptions,
    question: str | None,
    file: str | None,
    agent: AgentName | None,
    depth: model.Depth,
    profile: str,
    go: bool,
) -> int:
    """Research a question in rounds of searches, and check every citation of the report.

    \b
    Example:
      copair research --depth deep "How do teams migrate from REST to gRPC, and what goes wrong?"
    """
    text, project = mask(required_text(question, file, "the question")), locate(Path.cwd())
    with new_job(project, job.host) as folder:
        settings = layers.load(project)
        searcher, fence, notices = _searcher(agent, settings, job)
        thinker = roster.speaker(searcher.agent, settings, profile, job.overrides)
        web = layers.web_settings(settings)
        request = model.Request(
            project, text, depth, go, thinker, searcher, fence, settings.values.limits, web, notices
        )
        return start_job(folder, project, "research", text, request, job)


@click.command()
@click.argument("file")
@job_options
def cite(job: JobOptions, file: str) -> int:
    """Fetch each cited page, and look for its quote.

    FILE, or - for stdin, is a JSON array of {"claim", "url", "quote"}. Exits 3 if a quote is missing or does not
    support its claim, else 5 if one could not be settled. No agent is called, so the options for one do nothing.

    \b
    Example:
      copair cite sources.json
    """
    try:
        citations = msgspec.json.decode(free_text(None, file), type=list[Citation])
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f'{file}: {error}. It must be a JSON array of {{"claim", "url", "quote"}}.') from error
    if len(citations) > MOST_CITATIONS:
        raise Refused(f"{file} has over {MOST_CITATIONS:,} citations, which is the limit.")
    project = locate(Path.cwd())
    with new_job(project, job.host) as folder:
        request = cite_workflow.Request(citations, layers.web_settings(layers.load(project)))
        return start_job(folder, project, "cite", count(len(citations), "citation"), request, job)


def _searcher(agent: AgentName | None, settings: Settings, job: JobOptions) -> tuple[Speaker, Widening, list[str]]:
    """What the settings open for work on the project stays closed to an agent that reads the web."""
    name, notices = (agent, []) if agent else roster.preferred_or_only("codex")
    fence = widening.combined(Widening(), job.widening)
    if fence.add_dirs or fence.allow or fence.web_domains:
        raise Refused(
            "This job has the web and no files or shell, so --add-dir, --allow and --web-domain do not apply."
        )
    roster.agent(name).check_widening(fence)
    spending.refuse_unenforceable(job.limits, [name])
    return roster.speaker(name, settings, "search", job.overrides), fence, notices
