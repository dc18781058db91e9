"""The two replies of a scripted roast."""

from copair.testing import Reply
from tests.world import review

QUESTIONS = [
    {"kind": "yes_no", "text": "Will it fail?", "options": []},
    {"kind": "choice", "text": "Which part?", "options": ["cache", "queue"]},
    {"kind": "score", "text": "How badly?", "options": ["mild", "grave"]},
]


def framing(argument="The guard is not needed.", **fact):
    facts = [
        {"statement": "It divides by the count.", "file": "app.py", "line": 9, "quote": "total / len(values)", **fact}
    ]
    return Reply({"argument": argument, "facts": facts, "questions": QUESTIONS})


def conclusion(*findings):
    return review(*findings, interpretation="MY_READING")
