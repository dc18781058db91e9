"""`copair jobs post`. It imports what it needs when it runs, so that the other commands of `jobs` stay quick."""

from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from copair.base.environment import refuse_inside_job
from copair.base.errors import Failure
from copair.base.project import find_project
from copair.base.text import count
from copair.cli.follow import kept_from_pruning
from copair.cli.output import json_option, print_error, print_json, tell
from copair.jobs.folder import JobFolder, find_job

if TYPE_CHECKING:
    from copair.workflows.review.pull_request.post import Receipt

post_proofs_option = click.option(
    "--post-proofs", is_flag=True, help="Also post the scripts' output, and the scripts of security findings."
)


@click.command()
@click.argument("job")
@post_proofs_option
@json_option
def post(job: str, post_proofs: bool, as_json: bool) -> None:
    """Publish a finished review on its pull request, unless the head has moved. Posting again repeats nothing.

    \b
    Example:
      copair jobs post 20270104-091500-123abcd
    """
    refuse_inside_job()
    folder = find_job(find_project(), job)
    receipt = _publish(folder, post_proofs)
    if as_json:
        print_json({"job": folder.id, **asdict(receipt)})
    else:
        print(_in_words(receipt))


def post_after_review(folder: JobFolder, review_code: int, with_proofs: bool) -> int:
    """Post a review that has just been printed, and return the command's exit code. Nothing goes to stdout."""
    if not folder.status().complete:
        tell(f"Nothing was posted. Once the review has finished, run `copair jobs post {folder.id}`.")
        return review_code
    try:
        tell(_in_words(_publish(folder, with_proofs)))
    except Failure as failure:
        print_error(f"The review is kept as job {folder.id}, but posting it failed. {failure.message}")
        return failure.exit_code
    return review_code


def _publish(folder: JobFolder, with_proofs: bool) -> "Receipt":
    from copair.cli.views import pull_request as wording
    from copair.workflows.review.pull_request.post import post

    with kept_from_pruning(folder):
        receipt = post(find_project(), folder, with_proofs=with_proofs, wording=wording, tell=tell)
    for notice in receipt.notices:
        tell(notice)
    return receipt


def _in_words(receipt: "Receipt") -> str:
    return (
        f"Posted to {receipt.pull_request}: {count(receipt.added, 'new finding')}, "
        f"{receipt.already_there} already there, {count(receipt.resolved, 'thread')} resolved. {receipt.url}"
    )
