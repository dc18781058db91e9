"""`copair ask`."""

import click

from copair.base.errors import Refused
from copair.base.text import storable
from copair.cli.check_options import check_options
from copair.cli.options import JobOptions, inherit_mcp_option, job_options
from copair.cli.start import law_of_session, start_job
from copair.cli.text_input import MAX_TEXT_BYTES, file_text, required_text
from copair.config.model import AGENTS, AgentName
from copair.workflows.ask.prepare import Options, prepare
from copair.workspace.check_options import CheckOptions


@click.command()
@click.argument("question", required=False)
@click.option("--file", metavar="PATH", help="Read the question from a file.")
@click.option("--attach", multiple=True, metavar="FILE", help="Send this text file with it.")
@click.option("--agent", type=click.Choice(AGENTS), help="Whom to ask. [not the host]")
@click.option("--profile", metavar="NAME", help="Its model and effort. [ask; code with --write]")
@click.option("--thread", metavar="NAME", help="Continue this conversation, or begin it.")
@click.option("--session-thread", is_flag=True, help="Use one thread for the calling host's session.")
@click.option("--fresh", is_flag=True, help="Start the thread over.")
@click.option("--write", is_flag=True, help="Let it edit your checkout.")
@click.option("--worktree", is_flag=True, help="Let it edit a copy, which `copair approve` applies.")
@click.option("--no-run", is_flag=True, help="Let it only read, with no copy in which to run the code.")
@inherit_mcp_option
@check_options
@job_options
def ask(
    job: JobOptions,
    question: str | None,
    file: str | None,
    attach: tuple[str, ...],
    agent: AgentName | None,
    profile: str | None,
    thread: str | None,
    session_thread: bool,
    fresh: bool,
    write: bool,
    worktree: bool,
    no_run: bool,
    checks: CheckOptions,
) -> int:
    """Get a second opinion from the other agent, or hand it a piece of work.

    \b
    Examples:
      copair ask "Is the cache safe under concurrent writes?"
      copair ask --thread cache --attach trace.log "And what explains this?"
      copair ask --write --worktree --check "make test" "Add a size limit to the cache."
    """
    if checks.setup and not worktree:
        raise Refused("--setup prepares a workspace. Add --worktree.")
    if checks.commands and not (write or worktree):
        raise Refused("--check is for a writer's work. Add --write.")
    if job.common.permissions.inherit_mcp and not (write or worktree):
        raise Refused("--inherit-mcp is for a writer. Add --write, or name the servers with --mcp-config.")
    if no_run and (write or worktree):
        raise Refused("--no-run is for a question, since a writer always runs commands. Leave it out.")
    text = required_text(question, file, "the question")
    attachments = {storable(name): file_text(name) for name in attach}
    if sum(map(len, attachments.values())) > MAX_TEXT_BYTES:
        raise Refused(f"The attachments are over {MAX_TEXT_BYTES:,} characters together, which is the limit.")
    options = Options(
        question=text,
        attachments=attachments,
        agent=agent,
        profile=profile,
        thread=thread,
        session_thread=session_thread,
        fresh=fresh,
        write=write or worktree,
        worktree=worktree,
        checks=checks,
        law=law_of_session(),
        run=not no_run,
    )
    return start_job("ask", job, lambda setup: prepare(setup, options))
