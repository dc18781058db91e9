"""Gives a writer its turn, and one more for each reply that the user sends meanwhile."""

from itertools import count

from copair.agents.prompt import UserWords, compose, instructions
from copair.jobs.conversation import Conversation
from copair.jobs.inbox import Inbox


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
