"""Chooses the faults of an episode and their moments, and counts those that hit."""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil

from tests.chaos import faults, passing, processes
from tests.chaos.relay import MOMENTS

LOST_CONNECTION = "a_connection_lost_in_mid_write"
KINDS = {
    *(fault.__name__ for fault in (*faults.TO_JOBS, *faults.TO_COPIES, passing.sleep_and_wake)),
    *(name for of_service in passing.OF_SERVICES.values() for name in of_service),
    LOST_CONNECTION,
}
# Pauses are in seconds of the episode's own processor time, so a busy machine gets the same mix as an idle one.
LONGEST_PAUSES = (0.3, 1, 2)
LONGEST_PAUSE_BETWEEN_SLEEPS = 6
SHARE_OF_SLEEPS = 0.04
SECONDS_TO_FIND_A_TARGET = 0.7
SECONDS_BETWEEN_LOOKS = 0.02


class Hits:
    def __init__(self, most, log):
        self.by_name, self._most, self._log, self._lock = Counter(), most, log, threading.Lock()

    def add(self, name):
        with self._lock:
            self.by_name[name] += 1
        self._log(name)

    def are_enough(self):
        with self._lock:
            return self.by_name.total() >= self._most


class Saboteur:
    def __init__(self, user, dice, hits):
        assert os.getppid() == 1, "only inside an episode's own namespace"
        assert len(psutil.pids()) < 10, "only inside an episode's own namespace"
        self.user, self.dice, self.hits = user, dice, hits
        self._over = threading.Event()

    @contextmanager
    def striking(self, harmful=faults.TO_JOBS, longest_pause=None, failing_one_in=None):
        """Inject passing faults and the `harmful` ones while the block runs. With none, the user may not help."""
        user, world, script = self.user, self.user.world, self.user.world.model.script
        passing.allow_retries(world)
        if failing_one_in or self.dice.random() < 0.5:
            passing.leave_retries_to_copair(world)
        world.model.script = passing.failing_now_and_then(script, self.dice, failing_one_in or 2, self.hits)
        if user.relay:
            self._break_writes(user.relay)
        user.may_help = bool(harmful)
        longest_pause = longest_pause or self.dice.choice(LONGEST_PAUSES)
        if not harmful:
            longest_pause = LONGEST_PAUSE_BETWEEN_SLEEPS
        with ThreadPoolExecutor(1) as thread:
            strikes = thread.submit(self._strike, harmful, longest_pause)
            try:
                yield
            finally:
                self._over.set()
        strikes.result()
        world.model.script = script
        user.may_help = False

    def striking_or_passing(self, harmful=faults.TO_JOBS):
        """Strike with passing faults alone in half of the episodes, since only there can no help be excused."""
        return self.striking(self.dice.choice([harmful, []]))

    def _break_writes(self, relay):
        deck = passing.Deck(self.dice, 3)

        def moment_to_break():
            if self._is_done() or not deck.draw():
                return None
            return self.dice.choice(MOMENTS)

        relay.moment_to_break = moment_to_break
        relay.on_break = lambda: self.hits.add(LOST_CONNECTION)

    def _strike(self, harmful, longest_pause):
        while not self._is_done():
            self._pause(self.dice.uniform(0, longest_pause))
            while not (self._is_done() or self._attempt(self._choose(harmful))):
                pass

    def _choose(self, harmful):
        """An approval is brief and writes to the user's files, so it draws a fault to itself."""
        is_approving = self.user.approving.is_set()
        self.user.approving.clear()
        if not harmful or self.dice.random() < SHARE_OF_SLEEPS:
            return passing.sleep_and_wake
        if is_approving:
            self._pause(self.dice.uniform(0, 0.8))
            return self.dice.choice(faults.TO_APPROVALS)
        return self.dice.choice(harmful)

    def _pause(self, seconds):
        until = processes.seconds_of_work() + seconds
        while processes.seconds_of_work() < until and not self.user.approving.is_set() and not self._over.wait(0.1):
            pass

    def _attempt(self, fault):
        until = time.monotonic() + SECONDS_TO_FIND_A_TARGET
        while time.monotonic() < until and not self._over.wait(SECONDS_BETWEEN_LOOKS):
            with suppress(psutil.Error, OSError, AttributeError):  # its target ended first
                if fault(self.user, self.dice):
                    self.hits.add(fault.__name__)
                    return True
        return False

    def _is_done(self):
        return self._over.is_set() or self.hits.are_enough()
