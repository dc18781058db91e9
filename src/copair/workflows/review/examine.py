"""Asks one reviewer for its findings on one assignment, and checks their quotes."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from copair.agents.prompt import Material, compose, instructions
from copair.git.frozen import real_name
from copair.jobs.conversation import Conversation
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import ReviewReply
from copair.workflows.review.quote_retry import apply_retry, retry_prompt, unverified_by_id
from copair.workflows.review.retry import RetryReply, Verify, ask_again, new_findings

R = TypeVar("R", bound=ReviewReply)


def examine(
    reviewer: Conversation, step: str, prompt: str, *, verify: Verify, reply_type: type[R], to_open: Sequence[str] = ()
) -> tuple[R, list[Finding]]:
    """Return the reviewer's reply and its findings.

    A reply is sent back at most once for its form or for its quotes, and once if a file in `to_open` was not opened.
    A reviewer that could open no file counts as unable, whatever it says.
    """
    turns_before = len(reviewer.turns)
    reply = reviewer.ask(step, prompt, reply_type)
    already_sent_back = len(reviewer.turns) - turns_before > 1
    findings = verify(reply.findings)
    missed = unopened(reviewer, to_open)
    if missed and not reply.unable:
        request = compose(instructions(__file__, "unopened"), Material("files", "\n".join(missed)))
        if second_look := ask_again(reviewer, f"{step}/unopened", request, ReviewReply):
            findings += new_findings(second_look.findings, findings, verify)
            reply = replace(reply, unable=second_look.unable)
    if unverified_by_id(findings) and not already_sent_back:
        retry = ask_again(reviewer, f"{step}/quotes", retry_prompt(findings), RetryReply)
        if retry:
            findings = apply_retry(findings, retry, verify)
            reply = replace(reply, unable=retry.unable or reply.unable)
    if reviewer.every_read_failed and not reply.unable:
        reply = replace(reply, unable="every attempt that it made to read a file failed")
    return reply, findings


def unopened(reviewer: Conversation, paths: Sequence[str]) -> list[str]:
    opened = {real_name(path) for path in reviewer.opened}
    return [path for path in dict.fromkeys(paths) if path not in opened]
