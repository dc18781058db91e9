"""Puts the result of a review together from its parts: its verdict, coverage, credits and notices."""

from copair.agents import permissions
from copair.base.text import listed
from copair.git.frozen import real_name
from copair.git.snapshot import Skipped
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job
from copair.workflows.review.examine import unopened
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import BETWEEN_PARTS, Coverage, Credit, Request, Result, Reviewer
from copair.workflows.review.part_review import PartReview
from copair.workflows.review.proof import witness
from copair.workflows.review.verdict import compute_verdict
from copair.workspace.sides import trial_notices


def result_of(
    job: Job, request: Request, parts: list[PartReview], findings: list[Finding], fixed: list[Finding]
) -> Result:
    coverage = _coverage(request, parts)
    replies = [part.reply for part in parts if part.reply]
    conversations = [part.conversation for part in parts if part.conversation]
    was_cut_short = any(part.failure for part in parts)
    watched = request.recall.watched if request.recall else []
    return Result(
        verdict=compute_verdict(
            findings,
            request.fail_on,
            anything_read=bool(coverage.reviewed or replies),
            anything_unread=bool(coverage.unread) or was_cut_short,
        ),
        findings=findings,
        fixed=[finding for finding in fixed if finding.key not in watched],
        follows=request.follows,
        only_changes=bool(request.recall and request.recall.only_changes),
        coverage=coverage,
        base=request.base,
        tree=request.evidence.tree,
        scope=request.scope,
        lens=request.lens,
        fail_on=request.fail_on,
        reviewers=_credits(request.reviewers, conversations),
        summary="\n\n".join(dict.fromkeys(reply.summary for reply in replies if reply.summary)),
        risks=list(dict.fromkeys(risk for reply in replies for risk in reply.risks)),
        blind_spots=list(dict.fromkeys(spot for reply in replies for spot in reply.blind_spots)),
        opened=sorted({real_name(path) for conversation in conversations for path in conversation.opened}),
        widened=permissions.as_flags(request.permissions),
        notices=[
            *request.notices,
            *trial_notices(job),
            *witness.notices(findings),
            *_unopened_notices(parts),
            *_failure_notices(job, parts),
        ],
    )


def _credits(reviewers: list[Reviewer], conversations: list[Conversation]) -> list[Credit]:
    reported_models = {
        conversation.model_choice.agent: turn.model for conversation in conversations for turn in conversation.turns
    }
    credits = []
    for reviewer in reviewers:
        choice = reviewer.model_choice
        model = reported_models.get(choice.agent) or choice.model
        credits.append(Credit(agent=choice.agent, model=model, effort=choice.effort, independent=reviewer.independent))
    return credits


def _coverage(request: Request, parts: list[PartReview]) -> Coverage:
    """Return the request's coverage, less the files of the parts that were not reviewed after all."""
    unread: dict[str, str] = {}
    for part in parts:
        reason = part.why_unread
        if reason and part.assignment.name == BETWEEN_PARTS:
            # A file's own part comes earlier, and its reason is the one to give.
            unread = dict.fromkeys(part.assignment.files, f"read in its part, but between the parts {reason}") | unread
        elif reason:
            # A follow-up in which no file has changed is about all of them.
            unread |= dict.fromkeys(part.assignment.files or request.coverage.reviewed, reason)
    return Coverage(
        reviewed=[path for path in request.coverage.reviewed if path not in unread],
        skipped=[
            *(skipped for skipped in request.coverage.skipped if skipped.file not in unread),
            *(Skipped(path, why, by_rule=False) for path, why in unread.items()),
        ],
    )


def _unopened_notices(parts: list[PartReview]) -> list[str]:
    """Return a notice of the source files that no reviewer saw whole."""
    reviewed = [(part.conversation, part.to_open) for part in parts if part.conversation and not part.why_unread]
    paths = [path for _, to_open in reviewed for path in to_open]
    for conversation, _ in reviewed:
        paths = unopened(conversation, paths)
    if not paths:
        return []
    return [f"The reviewer saw only the edits to {listed(paths)}, and did not open the rest, even when asked to."]


def _failure_notices(job: Job, parts: list[PartReview]) -> list[str]:
    notices = []
    for part in parts:
        if part.failure:
            stage = "review"
            if part.reply:
                stage = "challenge" if part.reviewer.challenger else "proof"
            agent = part.reviewer.model_choice.agent
            notices.append(f"The {stage} of {agent}/{part.assignment.name} did not finish. {part.failure.message}")
    if notices:
        notices.append(f"Run `copair jobs resume {job.id}` to finish the review.")
    return notices
