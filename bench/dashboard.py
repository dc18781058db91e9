"""How much a page of a large board loads, and how soon it shows a change."""

import shutil
import statistics
import time
from datetime import datetime

import psutil

from bench.measure import Figure
from tests.dashboard.helpers import browser_page, dashboard, todo, with_tasks
from tests.world import BEFORE, new_world

TASKS = 10_000
ROUNDS = 15
SECONDS_IDLE = 5
BYTES_LOADED = (
    """() => performance.getEntries().map(entry => [entry.name.includes("/api/"), entry.transferSize ?? 0])"""
)
NOTE_WHEN_SHOWN = """title => {
    window.shown = new Promise(resolve => new MutationObserver((_, observer) => {
        if (document.body.textContent.includes(title)) { observer.disconnect(); resolve(Date.now()); }
    }).observe(document.body, { subtree: true, childList: true, characterData: true }));
}"""


def dashboard_of_a_large_board():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is missing"
    with new_world() as world:
        world.commit({"app.py": BEFORE})
        with_tasks(world, {"status": "in_progress"}, *map(_task, range(1, TASKS)))
        with browser_page(world, chromium) as page, dashboard(world) as served:
            for view in ("overview", "board"):
                page.goto("about:blank")
                page.goto(f"{served.url}#/{view}")
                page.wait_for_selector(".row")
                page.wait_for_timeout(1000)
                loaded = page.evaluate(BYTES_LOADED)
                data, whole = sum(size for is_data, size in loaded if is_data), sum(size for _, size in loaded)
                detail = f"{data / 1000:.0f} KB of it data, the rest the page's own files"
                yield Figure(f"first screen of the {view}, 10,000 tasks, KB", whole / 1000, 200, detail)
                delays = [_seconds_until_shown(world, page, f"{view} {number}.") for number in range(ROUNDS)]
                detail = f"median of {ROUNDS}; the slowest took {max(delays):.2f}"
                yield Figure(f"seconds for a change to reach the {view}", statistics.median(delays), 0.5, detail)
            yield Figure("cores used while an open page is idle", _cores_used(served.process.pid), 0.2, "")


def _task(number):
    day = f"2024-{number % 12 + 1:02}-{number % 28 + 1:02}T00:00:00.000Z"
    return {
        "title": f"Make part {number} of the product behave as its users expect",
        "description": "What is to be done, at some length. " * 20,
        "severity": ("critical", "high", "medium", "low")[number % 4],
        "area": f"area-{number % 12}",
        "dependencies": [f"T-{number}"] if number % 5 == 0 else [],
        "created": day,
        **({"status": "done", "closed": day} if number % 3 == 0 else {}),
    }


def _seconds_until_shown(world, page, title):
    """From the time that the write recorded, to the time at which the page's text changed."""
    page.evaluate(NOTE_WHEN_SHOWN, title)
    written = datetime.fromisoformat(todo(world, "edit", "T-1", "--title", title)["updated"])
    return page.evaluate("window.shown") / 1000 - written.timestamp()


def _cores_used(pid):
    process = psutil.Process(pid)
    before = sum(process.cpu_times()[:4])
    time.sleep(SECONDS_IDLE)
    return (sum(process.cpu_times()[:4]) - before) / SECONDS_IDLE


BENCHMARKS = (dashboard_of_a_large_board,)
