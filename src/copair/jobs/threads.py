"""Named conversations, which jobs take turns to continue."""

import re
import time
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from copair.agents.turn import Thread
from copair.base import records
from copair.base.errors import Refused
from copair.base.process.locks import try_lock
from copair.base.project import Project
from copair.config.model import AgentName
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job

FORMAT = 1


class NamedThread(Struct, frozen=True):
    name: str
    agent: AgentName
    thread: Thread
    last_job: str
    updated: float
    briefed_as_writer: bool
    format: int = FORMAT


def check_name(name: str) -> None:
    if not re.fullmatch(r"\S(.{0,98}\S)?", name) or not name.isprintable():
        raise Refused("A thread's name is one line of 1 to 100 characters.")


def check_agent(thread: NamedThread, agent: AgentName) -> None:
    if thread.agent != agent:
        raise Refused(
            f"The thread {thread.name!r} is a conversation with {thread.agent}. Use another name, or --fresh."
        )


def lock(job: Job, name: str) -> BinaryIO:
    """Take a thread's lock, waiting while another job holds it."""
    return job.lock(_lock_file(job.project, name), f"the thread {name} to be free")


def join(conversation: Conversation, name: str, fresh: bool, as_writer: bool) -> bool:
    """Make a conversation continue a named thread, whose lock the caller holds.

    Return whether the thread has already had the opening instructions for this kind of work.
    """
    job, agent = conversation.job, conversation.model_choice.agent
    if fresh:
        job.once("thread/fresh", lambda: _file(job.project, name).unlink(missing_ok=True))
    known = find(job.project, name)
    if known:
        check_agent(known, agent)
        conversation.thread = known.thread
    was_there = job.step("thread/was-there", bool, lambda _: known is not None)
    conversation.inherited = known is not None and (was_there or known.last_job != job.id)
    briefed = known is not None and known.briefed_as_writer

    def keep(thread: Thread) -> None:
        named = NamedThread(
            name=name,
            agent=agent,
            thread=thread,
            last_job=job.id,
            updated=time.time(),
            briefed_as_writer=briefed or as_writer,
        )
        records.write(_file(job.project, name), named)

    conversation.keep_thread = keep
    return job.step("thread/briefed", bool, lambda _: briefed if as_writer else was_there)


def find(project: Project, name: str) -> NamedThread | None:
    return records.read_optional(_file(project, name), NamedThread)


def all_threads(project: Project) -> list[NamedThread]:
    """Return the project's named threads, the last used first."""
    stored = [records.read_optional(path, NamedThread) for path in (project.state / "threads").glob("*.json")]
    return sorted(filter(None, stored), key=lambda thread: thread.updated, reverse=True)


def forget(project: Project, name: str) -> None:
    if not _file(project, name).exists():
        raise Refused(f"There is no thread {name!r}. `copair threads` lists them.")
    held = try_lock(_lock_file(project, name))
    if not held:
        raise Refused(f"A job is using the thread {name!r}. Wait for it, or cancel it; `copair jobs list` shows it.")
    with held:
        _file(project, name).unlink(missing_ok=True)


def _file(project: Project, name: str) -> Path:
    return project.state / "threads" / f"{records.digest(name)[:24]}.json"


def _lock_file(project: Project, name: str) -> Path:
    return _file(project, name).with_suffix(".lock")
