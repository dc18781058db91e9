"""One reviewer's look at one assignment, with its quotes checked."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from copair.agents import replies
from copair.agents.prompt import Material, compose, instructions
from copair.base.errors import Failure
from copair.jobs.conversation import Conversation
from copair.workflows.review.duplicates import share_words
from copair.workflows.review.findings import Claim, Finding
from copair.workflows.review.model import ReviewReply

R = TypeVar("R", bound=ReviewReply)
Verify = Callable[[list[Claim]], list[Finding]]


def examine(reviewer: Conversation, step: str, prompt: str, verify: Verify, kind: type[R]) -> tuple[R, list[Finding]]:
    """Return the reviewer's reply and its findings. One that could open no file is unable, whatever it says."""
    reply, findings = _ask_and_verify(reviewer, step, prompt, verify, kind)
    if reviewer.every_read_failed and not reply.unable:
        reply = msgspec.structs.replace(reply, unable="every attempt that it made to read a file failed")
    return reply, findings


def _ask_and_verify(
    reviewer: Conversation, step: str, prompt: str, verify: Verify, kind: type[R]
) -> tuple[R, list[Finding]]:
    turns_before = len(reviewer.turns)
    reply = reviewer.ask(step, prompt, kind)
    already_sent_back = len(reviewer.turns) - turns_before > 1
    findings = verify(reply.findings)
    missing = [finding for finding in findings if finding.status == "unverified"]
    if not missing or already_sent_back:
        return reply, findings
    problems = "\n\n".join(
        f"{f.title}\nfile: {f.file}, side: {f.side}\nquote: {f.quote}\nproblem: {f.note}" for f in missing
    )
    again = compose(instructions(__file__, "quotes"), Material("problems", problems))
    try:
        second = replies.parse(reviewer.say(f"{step}/quotes", again, replies.schema(ReviewReply)), ReviewReply)
    except Failure as failure:
        if failure.kind != "bad_reply":
            raise
        return reply, findings
    found = [finding for finding in findings if finding.status == "verified"]
    corrected = [finding for finding in verify(second.findings) if not _repeats(finding, found)]
    if second.unable:
        return msgspec.structs.replace(reply, unable=second.unable), [*findings, *corrected]
    return reply, [*found, *corrected, *_dropped(missing, corrected)]


def _repeats(finding: Finding, earlier: list[Finding]) -> bool:
    return any((finding.title, finding.place) == (other.title, other.place) for other in earlier)


def _dropped(missing: list[Finding], corrected: list[Finding]) -> list[Finding]:
    """Those that did not come back. They stay unverified, since silence is no proof that there is no fault."""

    def replaces(new: Finding, old: Finding) -> bool:
        return share_words(old.title, new.title) or (new.file, new.severity) == (old.file, old.severity)

    gone = [old for old in missing if not any(replaces(new, old) for new in corrected)]
    return [msgspec.structs.replace(old, note=f"{old.note}, and the reviewer did not correct it") for old in gone]
