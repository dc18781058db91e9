"""Opens an ask's conversation, and gives a writer one more turn for each reply that the user sends meanwhile."""

from itertools import count
from typing import IO

from copair.agents.prompt import UserWords, compose, instructions
from copair.agents.turn import Fence
from copair.jobs import threads
from copair.jobs.conversation import Conversation
from copair.jobs.inbox import Inbox
from copair.jobs.job import Job
from copair.workflows.ask.model import Request


def open_conversation(job: Job, request: Request, fence: Fence, locks: list[IO[bytes]]) -> tuple[Conversation, str]:
    """Return the conversation, and the prompt with which this job enters it."""
    conversation = Conversation(job, request.model_choice, fence, request.timeouts, locks=locks)
    if request.thread:
        knows_the_rules = threads.join(conversation, request.thread, request.fresh, as_writer=request.write)
        if knows_the_rules:
            return conversation, request.follow_up
    return conversation, request.opening


def say_with_replies(conversation: Conversation, inbox: Inbox, step: str, prompt: str) -> None:
    """Send a prompt with the replies that wait, and go on until a turn ends with none waiting."""
    if replies := inbox.take(f"{step}-replies"):
        prompt += "\n" + compose(UserWords("reply", replies, "The user has also sent this:"))
    conversation.say(step, prompt)
    for later in (f"{step}-{number}" for number in count(2)):
        replies = inbox.take(f"{later}-replies")
        if not replies:
            return
        words = UserWords("reply", replies, "The user sent this while you worked:")
        conversation.say(later, compose(instructions(__file__, "write-again"), words))
