"""`copair approve` and `copair reply`."""

from functools import partial

import click

from copair.base import records
from copair.base.errors import Exit, Refused
from copair.base.secrets import mask
from copair.cli.answers import send_answer
from copair.cli.follow import print_envelope
from copair.cli.launch import launch
from copair.cli.output import background_option, json_option, tell
from copair.cli.start import job_to_steer
from copair.cli.text_input import free_text, required_text
from copair.jobs import inbox, worker
from copair.jobs.folder import GateAnswer, JobFolder
from copair.workflows.build.model import Request as BuildRequest

gate_option = click.option("--gate", metavar="ID", help="Refuse unless this is still the question that the job asks.")


@click.command()
@click.argument("job")
@gate_option
@click.option("--as-is", is_flag=True, help="Take work that has objections against it.")
@click.option("--no-commit", is_flag=True, help="Leave a build's change uncommitted.")
@click.option("-m", "--message", metavar="TEXT", help="The commit's message. copair adds its trailers.")
@click.option("--tolerate", is_flag=True, help="Let a check that fails before any edit go on failing.")
@background_option
@json_option
def approve(
    job: str,
    gate: str | None,
    as_is: bool,
    no_commit: bool,
    message: str | None,
    tolerate: bool,
    background: bool,
    as_json: bool,
) -> int:
    """Accept what a waiting job offers.

    Without --gate, it refuses a question that no command has printed yet.

    \b
    Example:
      copair approve 20270104-091500-123abcd --gate 5f3a9c01
    """
    if message is not None and no_commit:
        raise Refused("--message cannot go with --no-commit.")
    commit_message = ""
    if message is not None:
        commit_message = required_text(message, None, "the message")
    folder, project = job_to_steer(job)
    answer = GateAnswer("approve", commit=not no_commit, message=commit_message, tolerate=tolerate)
    start = partial(worker.answer, folder, project, answer, gate, as_is)
    return send_answer(folder, answer, start, background=background, as_json=as_json)


@click.command()
@click.argument("job")
@click.argument("text", required=False)
@click.option("--file", metavar="PATH", help="Read the text from a file.")
@gate_option
@background_option
@json_option
def reply(job: str, text: str | None, file: str | None, gate: str | None, background: bool, as_json: bool) -> int:
    """Send a waiting job back to work, steer a running writer, or answer the reviewer of a finished review.

    A running build or `ask --write` gets the reply at its next turn. A reviewer may explain, withdraw a finding or
    insist. With --implementer manual, this hands your turn back, and TEXT is optional.

    \b
    Examples:
      copair reply 20270104-091500-123abcd "F1 cannot happen: the caller checks for that."
      copair reply 20270104-091500-123abcd "Keep the old function as an alias."
      copair reply 20270104-091500-123abcd
    """
    answer = GateAnswer("reply", mask(free_text(text, file)))
    folder, project = job_to_steer(job)
    if not answer.text and not _is_written_by_hand(folder):
        raise worker.empty_reply()
    if folder.stored().kind == "review" and gate is None:
        from copair.workflows.review.recall.reply import send  # slow to import, and other jobs do not need it

        return launch(folder, partial(send, folder, project, answer.text), background=background, as_json=as_json)
    if gate is None and inbox.is_open(folder):
        return _steer(folder, answer.text, as_json=as_json)
    start = partial(worker.answer, folder, project, answer, gate)
    return send_answer(folder, answer, start, background=background, as_json=as_json)


def _is_written_by_hand(folder: JobFolder) -> bool:
    if folder.stored().kind != "build":
        return False
    return records.read(folder.request_file, BuildRequest).roles.is_manual


def _steer(folder: JobFolder, text: str, *, as_json: bool) -> int:
    """Leave a reply for a running writer, and return at once."""
    inbox.send(folder, text)
    if as_json:
        print_envelope(folder)
    wait = f"copair jobs wait {folder.id}"
    tell(f"The writer gets your reply at its next turn. `{wait}` collects the result, and says if it came too late.")
    return Exit.DONE
