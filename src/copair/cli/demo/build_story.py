"""The demo's build: a task, and what its scripted implementer and reviewer say."""

import os
import shlex
import sys

from copair.cli.demo import story
from copair.testing import Action, Call, Reply, Request, Shell

TASK = "Give first orders 15% off"
CHECK = "sh test.sh"
TEST = f"{shlex.quote(os.path.realpath(sys.executable))} -c 'import cart; assert cart.total([]) == 0'\n"
FIXED = story.AFTER.replace("amount * percent_off", "amount * percent_off // 100")

_EMPTY_CART = {
    **story.DISCOUNT,
    "title": "An empty cart is charged a negative amount",
    "quote": "amount = subtotal(items)",
    "scenario": "With no items, the discount is taken off nothing and the total goes below zero.",
    "fix": "Return early for an empty cart.",
}
_ANSWERS = [
    {"finding": "F2", "action": "fixed", "reason": "It now divides by 100."},
    {"finding": "F1", "action": "rebutted", "reason": "The subtotal is then 0, and 0 - 0 * 15 // 100 is 0."},
]
_RULINGS = [
    {"finding": "F2", "action": "confirm", "reason": "1000 cents now come to 850."},
    {"finding": "F1", "action": "withdraw", "reason": "Right: the discount is a share, so it cannot go below zero."},
]


def scripted_pair(request: Request) -> Action:
    fields = request.schema["properties"] if request.schema else {}
    review: dict[str, object] = {"unable": None, "summary": "", "risks": [], "blind_spots": []}
    if "rulings" in fields:
        return Reply({"findings": [], "rulings": _RULINGS, **review})
    if "findings" in fields:
        return Reply({"findings": [story.DISCOUNT, _EMPTY_CART], **review})
    second_round = "Answer each one" in request.prompt
    edits = [("cart.py", FIXED)] if second_round else [("cart.py", story.AFTER), ("checkout.py", story.CHECKOUT)]
    calls = [call for name, text in edits for call in _write(request.agent, name, text)]
    if request.calls_this_turn < len(calls):
        return calls[request.calls_this_turn]
    summary = "Fixed the percentage." if second_round else "Added percent_off, and passed it from checkout."
    return Reply(
        {
            "summary": summary,
            "answers": _ANSWERS if second_round else [],
            "question": None,
            "wider_scope": [],
            "unfinished": [],
        }
    )


def _write(agent: str, name: str, text: str) -> list[Action]:
    if agent == "claude":
        return [Call("Read", {"file_path": name}), Call("Write", {"file_path": name, "content": text})]
    return [Shell(f"printf %s {shlex.quote(text)} > {name}")]
