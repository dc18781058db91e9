"""The demo's build: a task, and what its scripted implementer and reviewer say."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from copair.cli.demo import review_story
from copair.testing import Action, Call, Reply, Request, Shell, Stage, staged

TASK = "Give first orders 15% off"
CHECK = "sh test.sh"
TEST = f"{review_story.PYTHON} -c 'import cart; assert cart.total([]) == 0'\n"

_FINDINGS_BLOCK = re.compile(r'<data-\w+ name="findings">')
_EMPTY_CART = {
    **review_story.DISCOUNT,
    "title": "An empty cart is charged a negative amount",
    "quote": "amount = subtotal(items)",
    "scenario": "With no items, the discount is taken off nothing and the total goes below zero.",
    "fix": "Return early for an empty cart.",
    "repro": None,
}
_ANSWERS = [
    {"finding": "F1", "action": "fixed", "reason": "It now subtracts the discount."},
    {"finding": "F2", "action": "rebutted", "reason": "The subtotal is then 0, and 0 - 0 * 15 // 100 is 0."},
]
_RULINGS = [
    {"finding": "F1", "action": "confirm", "reason": "1000 cents now come to 850."},
    {"finding": "F2", "action": "withdraw", "reason": "Right: the discount is a share, so it cannot go below zero."},
]


@contextmanager
def repository() -> Iterator[Stage]:
    """Set up a repository in which the task is still to be done, and its scripted implementer and reviewer."""
    with staged({"cart.py": review_story.BEFORE, "test.sh": TEST}) as stage:
        stage.model.script = _scripted_pair
        yield stage


def _scripted_pair(request: Request) -> Action:
    """Tell the roles apart by the fields of the reply that copair asks for."""
    fields = request.schema["properties"] if request.schema else {}
    review: dict[str, object] = {"unable": None, "summary": "", "risks": [], "blind_spots": []}
    if "rulings" in fields:
        return Reply({"findings": [], "rulings": _RULINGS, **review})
    if "findings" in fields:
        return Reply({"findings": [review_story.DISCOUNT, _EMPTY_CART], **review})
    return _scripted_implementer(request)


def _scripted_implementer(request: Request) -> Action:
    if _FINDINGS_BLOCK.search(request.prompt):
        files = {"cart.py": review_story.FIXED}
        summary = "Subtracted the discount."
        answers = _ANSWERS
    else:
        files = {"cart.py": review_story.AFTER, "checkout.py": review_story.CHECKOUT}
        summary = "Added percent_off, and passed it from checkout."
        answers = []
    calls = [call for name, text in files.items() for call in _calls_to_write(request.agent, name, text)]
    if request.calls_this_turn < len(calls):
        return calls[request.calls_this_turn]
    return Reply({"summary": summary, "answers": answers, "question": None, "wider_scope": [], "unfinished": []})


def _calls_to_write(agent: str, name: str, text: str) -> list[Action]:
    if agent == "claude":
        return [Call("Read", {"file_path": name}), Call("Write", {"file_path": name, "content": text})]
    return [Shell(f"printf %s {shlex.quote(text)} > {name}")]
