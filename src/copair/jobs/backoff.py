"""Waits between tries at something that fails in passing."""

import random
from dataclasses import dataclass

from copair.base.text import duration
from copair.jobs.job import Job

FIRST_PAUSE_SECONDS = 2
LONGEST_PAUSE_SECONDS = 60


@dataclass
class Backoff:
    """Pauses that double, until they add up to `seconds`."""

    job: Job
    step: str
    seconds: float
    waited: float = 0
    _pause: float = FIRST_PAUSE_SECONDS

    def wait(self, cause: str) -> bool:
        """Wait for the next try and return True, or return False at once if the time is used up."""
        if self.waited >= self.seconds:
            return False
        jittered = self._pause * random.uniform(0.75, 1)  # so that turns which failed together do not retry together
        pause = min(jittered, self.seconds - self.waited)
        self.job.report(self.step, f"trying again in {duration(pause)}: {cause}", milestone=True)
        self.job.sleep(pause)
        self.waited += pause
        self._pause = min(self._pause * 2, LONGEST_PAUSE_SECONDS)
        return True
