"""Tells a session that stops what the reviews of its commits found."""

import subprocess
import sys
import time

from msgspec.structs import replace

from copair.agents.hook_events import HookAnswer
from copair.base.crashes import errors_log
from copair.base.project import Project
from copair.base.text import duration
from copair.config import layers
from copair.hosts.guard import decisions, sessions, verdicts
from copair.hosts.guard.commits import queue, reviews
from copair.hosts.guard.commits.reviews import BranchReview

_POLL_SECONDS = 0.1


def at_stop(project: Project, session_id: str) -> HookAnswer:
    """Wait for the reviews of the session's own commits, and answer with each that it has not heard of."""
    session = sessions.load_or_default(project, session_id)
    seconds = layers.load(project).values.guard.seconds
    if session.timeouts >= decisions.MAX_TIMEOUTS_IN_A_ROW:  # a slow reviewer must not hold up every stop
        seconds = 0
    delay = _wait(project, session_id, seconds)
    ended = [review for review in reviews.unheard(project, session_id) if not review.is_running(project)]
    answers = [_answer(project, session_id, review, session.blocks) for review in ended]
    prompt = "\n\n".join(answer.go_on for answer in answers if answer.go_on)
    notice = " ".join(filter(None, [*(answer.notice for answer in answers), delay]))

    blocks = session.blocks + 1 if prompt else 0
    timeouts = session.timeouts + 1 if delay and not ended else 0
    last_notice = notice or session.last_notice
    sessions.save(project, session_id, replace(session, blocks=blocks, timeouts=timeouts, last_notice=last_notice))
    for review in ended:
        reviews.mark_heard(project, session_id, review.name)
    return HookAnswer(go_on=prompt or None, notice=notice or None)


def _wait(project: Project, session_id: str, seconds: float) -> str | None:
    """Start the reviews of queued commits, and wait for the session's. Return a notice if one has not ended."""
    deadline = time.monotonic() + seconds
    starter = None
    if queue.batches(project):  # nothing may be working on them, as after a commit inside a sandbox
        starter = _spawn_starter(project)
    while True:
        has_no_starter = not starter or starter.poll() is not None
        own = [batch for batch in queue.batches(project) if session_id in batch.sessions]
        is_queued = any(not batch.is_mid_sequence(project) for batch in own)
        if not is_queued and not any(review.is_running(project) for review in reviews.unheard(project, session_id)):
            if own:
                return "This session's commits will be reviewed once git has finished its rebase, picks or patches."
            return None
        if is_queued and has_no_starter:
            return f"The review of this session's commits has not started. See {errors_log()}."
        if time.monotonic() >= deadline:
            waited = f" after {duration(seconds)}" if seconds else ""
            return f"The review of this session's commits has not ended{waited}. `copair guard status` shows it."
        time.sleep(_POLL_SECONDS)


def _spawn_starter(project: Project) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __package__],
        cwd=project.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _answer(project: Project, session_id: str, review: BranchReview, blocks_so_far: int) -> HookAnswer:
    subject = f"work on {review.name}"
    result, failure = review.result(project), review.failure(project)
    if review.job and result:
        blocking = [finding for finding in result.findings if finding.blocks(result.fail_on)]
        told = reviews.told_among(project, session_id, review.name, blocking)
        answer = verdicts.decision_on(review.job, result, subject, blocks_so_far, heard=told).answer
        if answer.go_on:
            told = blocking
        reviews.save_told(project, session_id, review.name, told)
        return answer
    if failure:
        return HookAnswer(notice=f"This {subject} was not reviewed. {failure}")
    return HookAnswer()
