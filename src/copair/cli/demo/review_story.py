"""The demo's review: a change with a bug, and what the scripted reviewer says about it."""

from collections.abc import Iterator
from contextlib import contextmanager

from copair.testing import Action, Call, Reply, Request, Shell, Stage, staged

BEFORE = '''\
"""A shopping cart. Prices are in cents."""


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items):
    return subtotal(items)
'''

AFTER = '''\
"""A shopping cart. Prices are in cents."""


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items, percent_off=0):
    amount = subtotal(items)
    return amount - amount * percent_off
'''

CHECKOUT = """\
from cart import total


def charge(order):
    return total(order.items, percent_off=15 if order.is_first else 0)
"""

DISCOUNT = {
    "severity": "high",
    "title": "The discount is applied as a factor, not a percentage",
    "file": "cart.py",
    "side": "new",
    "line_start": 7,  # wrong on purpose: copair corrects it
    "line_end": 7,
    "quote": "return amount - amount * percent_off",
    "scenario": "checkout.py passes percent_off=15 for a first order, so a cart of 1000 cents is charged -14000.",
    "fix": "Subtract amount * percent_off // 100.",
    "preexisting": False,
    "repro": None,
    "cwe": None,
    "exploitability": None,
}
_INVENTED = {
    **DISCOUNT,
    "severity": "medium",
    "title": "Tax is added twice",
    "quote": "amount += amount * TAX_RATE",  # not in the file: copair sends it back
    "scenario": "Every order is overcharged by the tax on its tax.",
    "fix": "Add the tax once.",
}


@contextmanager
def repository() -> Iterator[Stage]:
    """Set up a repository with an uncommitted bug and a secret file, and its scripted reviewer."""
    with staged({"cart.py": BEFORE}) as stage:
        stage.model.script = _scripted_reviewer
        stage.write({"cart.py": AFTER, "checkout.py": CHECKOUT, ".env": "PAYMENT_KEY=never-shown\n"})
        yield stage


def _scripted_reviewer(request: Request) -> Action:
    if not request.tool_results:
        if request.agent == "claude":
            return Call("Read", {"file_path": "checkout.py"})
        return Shell("cat checkout.py")
    summary = "Adds a first-order discount, which is wrong for its only caller."
    review: dict[str, object] = {"unable": None, "summary": summary, "risks": [], "blind_spots": []}
    if request.schema and "withdrawn" in request.schema["properties"]:
        withdrawal = {"id": "Q1", "reason": "The file has no such line."}
        return Reply({**review, "findings": [], "withdrawn": [withdrawal]})
    return Reply({**review, "findings": [DISCOUNT, _INVENTED]})
