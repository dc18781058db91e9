"""The plain lines of a job's progress."""

import time

from copair.cli.views.progress import show_progress
from copair.jobs.folder import Progress


def test_the_last_step_of_a_job_that_ended_long_ago_is_not_repeated_as_if_it_still_ran(capsys):
    started = time.time() - 3600
    show_progress([[Progress(started + 2, "review", "asking Codex", milestone=True)]], started)
    assert capsys.readouterr().err == "[2 s] review: asking Codex\n"
