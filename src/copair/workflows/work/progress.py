"""Reports a run's progress: its own news, the milestones of its builds, and the step that each has reached."""

from copair.base import records
from copair.jobs.folder import Progress
from copair.jobs.job import Job
from copair.workflows.work.model import Attempt


class RunProgress:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._builds: dict[str, tuple[int, str]] = {}
        """For each build, how much of its progress has been read, and its latest step."""
        self._last_line = ""

    def relay(self, running: list[Attempt]) -> None:
        """Pass on what the builds have reported since the last call."""
        statuses = []
        for attempt in running:
            position, step = self._builds.get(attempt.job, (0, "starting"))
            file = self._job.folder.sibling(attempt.job).progress_file
            batch, position = records.read_lines(file, Progress, position)
            for progress in batch:
                step = progress.step
                if progress.milestone:
                    self.announce(f"{attempt.task} {step}", progress.text)
            self._builds[attempt.job] = position, step
            statuses.append(f"{attempt.task} {'/'.join(step.split('/')[:2])}")
        if statuses:
            self.show_status("building", " | ".join(statuses))

    def start_again(self, attempt: Attempt) -> None:
        """Read a build's progress from the top, since a new worker begins a new file."""
        self._builds.pop(attempt.job, None)

    def announce(self, step: str, text: str) -> None:
        self._job.report(step, text, milestone=True)
        self._last_line = text

    def show_status(self, step: str, text: str) -> None:
        """Report what the run is doing. A live display shows one line, so this repeats after each announcement."""
        if text != self._last_line:
            self._job.report(step, text)
            self._last_line = text
