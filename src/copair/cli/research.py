"""`copair search`, `copair research` and `copair cite`."""

import click

from copair.cli.options import JobOptions, job_options
from copair.cli.start import start_job
from copair.cli.text_input import free_text, required_text
from copair.config.model import AGENTS, AgentName
from copair.workflows.research import model
from copair.workflows.research.prepare import prepare_cite, prepare_research, prepare_search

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
    text = required_text(question, file, "the question")
    return start_job("search", job, lambda setup: prepare_search(setup, text, agent))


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
    text = required_text(question, file, "the question")
    return start_job(
        "research", job, lambda setup: prepare_research(setup, text, agent=agent, depth=depth, profile=profile, go=go)
    )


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
    text = free_text(None, file)
    return start_job("cite", job, lambda setup: prepare_cite(setup, text, file))
