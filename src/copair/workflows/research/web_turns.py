"""Turns under the web fence. One that did not search fails, so that memory is never passed off as a search."""

from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.replies import Reply
from copair.agents.turn import Fence, ModelChoice
from copair.base.project import private_folder
from copair.config.model import ExtraPermissions, Timeouts
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job


class WebClaim(Reply, frozen=True):
    claim: str
    url: str
    quote: str


class Found(Reply, frozen=True):
    claims: list[WebClaim]


def on_the_web(job: Job, model_choice: ModelChoice, timeouts: Timeouts, permissions: ExtraPermissions) -> Conversation:
    """Whatever it could read here, a page could talk it into sending out. So it gets no folder and no command."""
    fence = Fence(
        "web",
        private_folder(job.folder.path / "empty"),
        [],
        replace(permissions, add_dirs=[], allow=[], web_domains=[]),
    )
    return Conversation(job, model_choice, fence, timeouts)


def off_the_web(job: Job, model_choice: ModelChoice, timeouts: Timeouts) -> Conversation:
    """With nothing to read but its prompt."""
    fence = Fence("read", private_folder(job.folder.path / "empty"), [], ExtraPermissions())
    return Conversation(job, model_choice, fence, timeouts)


def find_claims(searcher: Conversation, step: str, question: str, topic: str = "") -> list[WebClaim]:
    """Search for claims on a question. It is the user's own, unless a model derived it from their `topic`."""
    kind = Material if topic else UserWords
    prompt = compose(
        instructions(__file__, "find-claims"),
        UserWords("topic", topic, "It is part of research into this:"),
        kind("question", question, "The question:"),
    )
    return searcher.ask(step, prompt, Found).claims
