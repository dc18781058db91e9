"""A throwaway board for a made-up shop, on which a scripted pair keeps working."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from copair.board import edits, picker, scratch, verification
from copair.board.board import Board
from copair.board.model import BoardContents, Filter, Phase, Task
from copair.dashboard.sources import BoardView

SECONDS_BETWEEN_MOVES = 2
_PAIR = ("claude:demo", "codex:demo")
_WORK = {
    "checkout": (
        "Keep the cart across sign-in",
        "Show shipping cost before payment",
        "Validate addresses as they are typed",
        "Let guests check out",
        "Apply discount codes once only",
        "Reserve stock during checkout",
        "Send the order confirmation",
        "Offer collection from a store",
    ),
    "payments": (
        "Store amounts as whole cents",
        "Verify webhook signatures",
        "Make charges idempotent",
        "Round tax per line, not per order",
        "Retry a declined card with backoff",
        "Refund part of an order",
        "Reconcile payouts every night",
        "Take payment in other currencies",
    ),
    "search": (
        "Index products as they change",
        "Filter by size and colour",
        "Rank what is in stock first",
        "Tolerate typos in queries",
        "Page results with a cursor",
        "Suggest while one types",
        "Log queries that find nothing",
        "Cache the most common queries",
    ),
    "accounts": (
        "Hash passwords with Argon2",
        "Expire reset links after an hour",
        "Limit sign-in attempts",
        "List a customer's past orders",
        "Sign in with a passkey",
        "Export a customer's data",
        "Delete an account on request",
        "Merge duplicate accounts",
    ),
}
_DONE_AT_FIRST = 15
_FINDINGS = ("An empty list raises", "Two requests at once both succeed", "The error hides its cause")


class DemoBoard:
    id = "demo"
    name = "demo shop"

    def __init__(self, path: Path) -> None:
        self._path = path
        phases = [Phase("launch", 1, "Take the first real order"), Phase("growth", 2, "Bring customers back")]
        scratch.create(path, BoardContents({"prefix": "SHOP-"}, phases, list(_tasks())))
        with self._open_as(_PAIR[0]) as board:
            edits.block(board, "SHOP-026", "The bank has not sent its file format")
        for turn in range(2):
            self._move(turn)

    @contextmanager
    def view(self) -> Iterator[BoardView]:
        with self._open_as("dashboard") as board, board.reading():
            yield BoardView(board)

    def version(self) -> str:
        with self.view() as view:
            return str(view.board.revision())

    async def play(self) -> None:
        for turn in count():
            await asyncio.sleep(SECONDS_BETWEEN_MOVES)
            await asyncio.to_thread(self._move, turn)

    def _move(self, turn: int) -> None:
        with self._open_as(_PAIR[turn % 2]) as board, board.writing():
            _work_on(board, turn)

    def _open_as(self, who: str) -> closing[Board]:
        return closing(scratch.open_file(self._path, who, self.name))


def _work_on(board: Board, turn: int) -> None:
    held = next(iter(board.held_by(board.who)), None)
    if held is None:
        if not picker.claim_next(board, (), own_first=True).task:
            done = random.choice(board.tasks(Filter(statuses=["done"])))
            edits.move(board, done.id, "backlog", {}, "A later change broke it.")
    elif held.status == "in_progress":
        edits.move(board, held.id, "wait_for_roast", {}, "The checks pass. It is ready for review.")
    else:
        edits.move(board, held.id, "done", {"evidence": "The review passed, and so did the checks."})
        if turn % 5 == 0 and not held.parent_task and not board.children(held.id):
            edits.add(board, Task("", random.choice(_FINDINGS), severity="medium", points=1, parent_task=held.id))
        else:
            verification.mark(board, held.id, "The unit tests pass.", end_to_end=False)
            if turn % 4:
                verification.mark(board, held.id, "An order went through in a browser.", end_to_end=True)


def _tasks() -> Iterator[Task]:
    chance = random.Random(3)
    in_turn = [pair for titles in zip(*_WORK.values(), strict=True) for pair in zip(_WORK, titles, strict=True)]
    for index, (area, title) in enumerate(in_turn):
        task = Task(
            f"SHOP-{index + 1:03}",
            title,
            description=f"{title}. Keep the change inside {area}/, and cover the case that fails today.",
            why="Customers meet this on their way to a first order.",
            exit_condition=f"The tests in tests/{area} pass.",
            severity=chance.choice(("critical", "high", "high", "medium", "medium", "low")),
            points=chance.choice((1, 2, 3, 3, 5, 8)),
            area=area,
            phase="launch" if index < 24 else "growth",
            dependencies=[f"SHOP-{index - 3:03}"] if index > 4 and index % 3 == 0 else [],
            created=_days_ago(28 - max(index - 9, 0) * 1.1),
        )
        if index < _DONE_AT_FIRST:
            task = replace(task, status="done", closed=_days_ago(25 - index * 1.7), evidence="The checks pass.")
        if index < _DONE_AT_FIRST - 3:
            task = replace(task, tested=True, tested_how="The unit tests pass.", tested_at=task.closed)
        if index < _DONE_AT_FIRST - 8:
            task = replace(task, e2e_tested=True, e2e_how="An order went through in a browser.", e2e_at=task.closed)
        yield task


def _days_ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
