"""The faults that pass by themselves, after which no user should have to do anything."""

import threading
import time
from contextlib import suppress
from itertools import takewhile

import psutil

from copair.agents.prompt import instructions
from copair.jobs import conversation
from copair.testing import Disconnect, HttpError
from tests.chaos import processes
from tests.pair import blocks_in

LEASE_SECONDS = 2
FAILURES_OF_A_TURN = 2
"""After so many a turn is left alone, since copair doubles its pause each time."""
_CONTINUE = instructions(conversation.__file__, "continue").strip()
_RATE_LIMIT = HttpError(429, {"type": "rate_limit_error", "code": "rate_limit_exceeded", "message": "Slow down."})
_OF_ANY_SERVICE = {"a_rate_limit": _RATE_LIMIT, "a_dropped_network": Disconnect()}
OF_SERVICES = {
    "claude": {"overloaded": HttpError(529, {"type": "overloaded_error", "message": "Overloaded"}), **_OF_ANY_SERVICE},
    "codex": {"at_capacity": HttpError(503, {"code": "server_is_overloaded", "message": "busy"}), **_OF_ANY_SERVICE},
}


class Deck:
    """Says yes to one draw in every `size`, at a random place, so that bad luck cannot last."""

    def __init__(self, dice, size):
        self._dice, self._size, self._cards, self._lock = dice, size, [], threading.Lock()

    def draw(self):
        with self._lock:
            if not self._cards:
                self._cards = self._dice.sample(range(self._size), self._size)
            return self._cards.pop() == 0


def allow_retries(world):
    del world.env["COPAIR_LIMITS_RETRY_SECONDS"]
    # On a busy machine, two dropped connections can be far enough apart to look like having no network at all.
    world.env["COPAIR_LIMITS_OFFLINE_SECONDS"] = "600"
    world.env["COPAIR_WORK_LEASE_SECONDS"] = str(LEASE_SECONDS)  # so that a short sleep outlasts a lease


def leave_retries_to_copair(world):
    """Have each fault of a model's service fail its turn. Otherwise the CLIs get over most by themselves."""
    world.configure_codex(tables="request_max_retries = 0\nstream_max_retries = 0")
    world.env["CLAUDE_CODE_MAX_RETRIES"] = "0"


def failing_now_and_then(script, dice, one_in, hits):
    """Return a script that answers one request in so many with a fault."""
    deck = Deck(dice, one_in)

    def answer(request):
        if hits.are_enough() or _failures_of_this_turn(request) >= FAILURES_OF_A_TURN or not deck.draw():
            return script(request)
        name, fault = dice.choice(list(OF_SERVICES[request.agent].items()))
        hits.add(name)
        return fault

    return answer


def _failures_of_this_turn(request):
    since_it_began = takewhile(lambda prompt: not blocks_in(prompt), reversed(request.prompts))
    return sum(_CONTINUE in prompt for prompt in since_it_began)


def sleep_and_wake(user, dice):
    """Stop every process for longer than a lease. They wake without their connections to the board."""
    if not processes.workers():
        return False
    stopped = set()
    try:
        while awake := set(processes.other_processes()) - stopped:
            stopped |= awake
            for process in awake:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
        if not processes.running_jobs(user.world):
            return False
        time.sleep(LEASE_SECONDS * dice.uniform(1, 1.5))
        if user.relay:
            user.relay.drop_all()
        return True
    finally:
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.resume()
