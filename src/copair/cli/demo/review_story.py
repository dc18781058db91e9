"""The demo's review: a change with a bug, and what the scripted reviewer says about it."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from copair.testing import Action, Call, Reply, Request, Shell, Stage, staged

BEFORE = '''\
"""A shopping cart. Prices are in cents."""

from collections import namedtuple

Item = namedtuple("Item", "price quantity")


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items):
    return subtotal(items)
'''

AFTER = '''\
"""A shopping cart. Prices are in cents."""

from collections import namedtuple

Item = namedtuple("Item", "price quantity")


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items, percent_off=0):
    amount = subtotal(items)
    return amount * percent_off // 100
'''

FIXED = AFTER.replace("return amount * percent_off", "return amount - amount * percent_off")

CHECKOUT = """\
from cart import total


def charge(order):
    return total(order.items, percent_off=15 if order.is_first else 0)
"""


def _python() -> str:
    """Return a command for the Python that runs copair: its short name if that will do, and else its path."""
    program = os.path.realpath(sys.executable)
    if os.path.realpath(shutil.which("python3") or "") == program:
        return "python3"
    return shlex.quote(program)


PYTHON = _python()
SCRIPT = f"""\
{PYTHON} - <<'END'
from cart import Item, total
charged = total([Item(price=1000, quantity=1)])
print("charged", charged)
raise SystemExit(charged != 1000)
END
"""

DISCOUNT = {
    "severity": "high",
    "title": "The customer is charged the discount, not the price",
    "file": "cart.py",
    "side": "new",
    "line_start": 7,  # wrong on purpose: copair corrects it
    "line_end": 7,
    "quote": "return amount * percent_off // 100",
    "scenario": "checkout.py passes percent_off=0 for a repeat order, which is then free.",
    "fix": "Subtract the discount from the amount.",
    "preexisting": False,
    "repro": SCRIPT,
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
    "repro": None,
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
    summary = "Adds a first-order discount, and breaks the total of every order."
    review: dict[str, object] = {"unable": None, "summary": summary, "risks": [], "blind_spots": []}
    if request.schema and "withdrawn" in request.schema["properties"]:
        withdrawal = {"id": "Q1", "reason": "The file has no such line."}
        return Reply({**review, "findings": [], "withdrawn": [withdrawal]})
    return Reply({**review, "findings": [DISCOUNT, _INVENTED]})
