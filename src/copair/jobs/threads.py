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
    """A second caller waits its turn."""
    return job.lock(_lock_file(job.project, name), f"the thread {name} to be free")


def join(conversation: Conversation, name: str, fresh: bool, as_writer: bool) -> bool:
    """Make `talk` go on in the thread, whose lock the caller holds. True if that has had the opening for such work."""
    job, agent = conversation.job, conversation.model_choice.agent
    if fresh:
        job.once("thread/fresh", lambda: _file(job.project, name).unlink(missing_ok=True))
    if known := find(job.project, name):
        check_agent(known, agent)
        conversation.thread = known.thread
    was_there = job.step("thread/was-there", bool, lambda _: known is not None)
    conversation.inherited = known is not None and (was_there or known.last_job != job.id)
    briefed = known is not None and known.briefed_as_writer

    def keep(thread: Thread) -> None:
        records.write(
            _file(job.project, name), NamedThread(name, agent, thread, job.id, time.time(), briefed or as_writer)
        )

    conversation.keep_thread = keep
    return job.step("thread/briefed", bool, lambda _: briefed if as_writer else was_there)


def find(project: Project, name: str) -> NamedThread | None:
    return records.read_optional(_file(project, name), NamedThread)


def all_threads(project: Project) -> list[NamedThread]:
    found = filter(
        None, (records.read_optional(path, NamedThread) for path in (project.state / "threads").glob("*.json"))
    )
    return sorted(found, key=lambda thread: thread.updated, reverse=True)


def forget(project: Project, name: str) -> None:
    if not _file(project, name).exists():
        raise Refused(f"There is no thread {name!r}. `copair threads` lists them.")
    if not (held := try_lock(_lock_file(project, name))):
        raise Refused(f"A job is using the thread {name!r}. Wait for it, or cancel it; `copair jobs list` shows it.")
    with held:
        _file(project, name).unlink(missing_ok=True)


def _file(project: Project, name: str) -> Path:
    return project.state / "threads" / f"{records.digest(name)[:24]}.json"


def _lock_file(project: Project, name: str) -> Path:
    return _file(project, name).with_suffix(".lock")
