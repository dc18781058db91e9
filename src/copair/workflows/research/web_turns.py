"""Conversations for research: on the web with no files, or with neither.

A turn on the web that did not search fails, so that memory is never passed off as a search.
"""

import msgspec
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.turn import Fence, ModelChoice
from copair.base.homes import private_folder
from copair.config.model import ExtraPermissions, Timeouts
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job
from copair.workflows.research.model import WebClaim
from copair.workflows.research.replies import SearchReply


def web_conversation(
    job: Job, model_choice: ModelChoice, timeouts: Timeouts, *, permissions: ExtraPermissions
) -> Conversation:
    """Return a conversation that can search. It gets no folder and no command, or a page could make it leak them."""
    web_only = replace(permissions, add_dirs=[], allow=[], web_domains=[])
    fence = Fence("web", private_folder(job.folder.path / "empty"), [], web_only)
    return Conversation(job, model_choice, fence, timeouts)


def offline_conversation(job: Job, model_choice: ModelChoice, timeouts: Timeouts) -> Conversation:
    """Return a conversation that has nothing to read but its prompts."""
    fence = Fence("read", private_folder(job.folder.path / "empty"), [], ExtraPermissions())
    return Conversation(job, model_choice, fence, timeouts)


def find_claims(searcher: Conversation, step: str, question: str, *, topic: str = "") -> list[WebClaim]:
    """Search for claims on a question. It is the user's own, unless a model derived it from their `topic`."""
    block_type = Material if topic else UserWords
    prompt = compose(
        instructions(__file__, "find-claims"),
        UserWords("topic", topic, "It is part of research into this:"),
        block_type("question", question, "The question:"),
    )
    reply = searcher.ask(step, prompt, SearchReply)
    return msgspec.convert(reply.claims, list[WebClaim], from_attributes=True)
