"""The tutorial is played from its first command to its last, and prints what the page shows."""

import re
import shlex

from markdown_it import MarkdownIt

from tests.manual.mentions import ROOT
from tests.pair import draft, pair, work
from tests.world import finding, review

EMPTY_CART = finding(
    title="An empty cart now raises ZeroDivisionError",
    file="cart.py",
    line_start=2,
    line_end=2,
    quote="return round(sum(prices) / len(prices), 2)",
    scenario="average([]) returned 0, and now divides by zero.",
    fix="Return 0 when there are no prices.",
    repro="python3 -c 'import cart; print(cart.average([]))'",
)
AVERAGE = """\
def average(prices):
    prices = [price for price in prices if price >= 0]
    if not prices:
        return 0
    return round(sum(prices) / len(prices), 2)
"""
NEW_TEST = "\n    def test_negative(self):\n        self.assertEqual(cart.average([10, -5]), 10)\n"
CHEAPEST = "\ndef cheapest(prices):\n    return min(prices, default=0)\n"
# By words of the task: the scope of its plan, and what its implementer does.
TASKS = {
    "in a README": (["README.md"], {"README.md": "# Shop\n"}),
    "Add cheapest": (["cart.py"], f"printf %s {shlex.quote(CHEAPEST)} >> cart.py"),
    "ignore negative": (
        ["cart.py", "test_cart.py"],
        f"printf %s {shlex.quote(AVERAGE)} > cart.py; printf %s {shlex.quote(NEW_TEST)} >> test_cart.py",
    ),
}
JOB_ID = r"\d{8}-\d{6}-[0-9a-f]+"


def scripted_models(request):
    for words, (scope, edit) in TASKS.items():
        if any(words in prompt for prompt in request.prompts):
            return pair([work(edit)], lead=[draft(title="Extend the cart", scope=scope)])(request)
    return review(EMPTY_CART)


def comparable(text):
    """Return the lines that are not empty, without the ids and times that differ between runs."""
    steady = re.sub(rf"{JOB_ID}|\b[0-9a-f]{{8,10}}\b|\b\d+ s\b", "?", text)
    return [line.rstrip() for line in steady.splitlines() if line.strip()]


def test_the_tutorial_prints_what_it_shows(empty_world):
    world = empty_world
    world.script(scripted_models)
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    folder, job, printed = world.home, "", ""
    for block in MarkdownIt().parse(page):
        if block.info == "sh":
            run = world.run("bash", "-ec", block.content.replace("JOB", job), cwd=folder)
            printed = run.err + run.out
            assert run.code in (0, 3, 4), printed
            job = next(iter(re.findall(rf"(?m)^(?:Job +)?({JOB_ID})$", printed)), job)
            if "cd shop" in block.content:
                folder = world.home / "shop"
        elif block.info == "text":
            remaining = iter(comparable(printed))
            for line in comparable(block.content):
                assert line == "..." or line in remaining, f"{line}\nis not in\n{printed}"
    assert world.git("ls-files", cwd=folder).split() == ["Makefile", "README.md", "cart.py", "test_cart.py"]
