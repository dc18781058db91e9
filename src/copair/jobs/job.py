"""What a workflow sees of its job: steps that run once, however often the workflow does."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Generic, NamedTuple, TypedDict, TypeVar, Unpack

import msgspec

from copair.base import records
from copair.base.errors import Exit, Failure
from copair.base.homes import private_folder
from copair.base.process.locks import try_lock, wait_for_lock
from copair.base.project import Project
from copair.base.text import duration, one_line
from copair.jobs.folder import Gate, GateAnswer, JobFolder, Progress

T = TypeVar("T")
Item = TypeVar("Item")
STEP_RECORD = "done.json"


class Outcome(NamedTuple):
    """What a workflow returns."""

    result: object
    exit_code: Exit
    summary: str
    shortfall: Failure | None = None
    """Why part of the work is missing, where a resume could still do it."""


class Stop(Failure):
    """A failure of the whole job, which a workflow must not handle as the failure of one step."""


class AtGate(Exception):
    """Ends the worker at a gate."""

    def __init__(self, gate: Gate, outcome: Outcome) -> None:
        self.gate = gate
        self.outcome = outcome


class _Stored(msgspec.Struct, Generic[T]):
    inputs: str | None
    """None if an earlier release took the step."""
    value: T


class _Stopwatch:
    """Counts seconds, except while at least one thread has paused it."""

    def __init__(self, seconds: float) -> None:
        self._lock = threading.Lock()
        self._counted = seconds
        self._running_since = time.monotonic()
        self._pauses = 0

    def seconds(self) -> float:
        with self._lock:
            if self._pauses:
                return self._counted
            return self._counted + time.monotonic() - self._running_since

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            if not self._pauses:
                self._counted += time.monotonic() - self._running_since
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                self._running_since = time.monotonic()


def is_waiting(folder: JobFolder) -> bool:
    """Tell whether a running job is waiting for a usage limit or a passing fault to end."""
    return _waiting_file(folder).exists()


def _waiting_file(folder: JobFolder) -> Path:
    return folder.path / "paused"


class _GateOptions(TypedDict, total=False):
    """The fields of `Gate` that a workflow may set."""

    objection: str | None
    takes_rounds: bool
    takes_tolerate: bool
    takes_message: bool
    takes_edits: bool
    takes_approval: bool
    takes_reply: bool
    is_last: bool


class Job:
    def __init__(self, folder: JobFolder, project: Project) -> None:
        record = folder.stored()
        self.id = folder.id
        self.kind = record.kind
        self.folder = folder
        self.project = project
        self.limits = record.limits
        self.agents_down: dict[str, Failure] = {}
        """Why an agent cannot work during this run, so that its queued turns fail at once."""
        self.exchanges: dict[str, list[tuple[str, str]]] = {}
        """Each thread's prompts and answers in this job, for when its agent loses them."""
        self._working_time = _Stopwatch(record.worked)
        self._repair_file = folder.path / "repaired"
        """Exists once a step has been run again, after which the later ones may no longer fit."""
        _waiting_file(folder).unlink(missing_ok=True)  # a worker that was killed may have left it
        folder.sleep_file.unlink(missing_ok=True)

    def step(self, name: str, kind: type[T], action: Callable[[Path], T], inputs: object = None) -> T:
        """Run `action` unless it has succeeded before, and return what it returned when it did.

        The action gets a folder of its own, in which it can record how far it has come.
        If `inputs` differ from those of the stored step, the job cannot be resumed. A step whose record is damaged is
        run again, and from then on so is any step whose inputs have changed.
        """
        folder = self.folder.steps / name
        fingerprint = records.digest(inputs)
        stored = records.read_if_intact(folder / STEP_RECORD, _Stored[kind])  # type: ignore[valid-type]
        if stored and stored.inputs in (fingerprint, None):
            return stored.value
        if stored and not self._repair_file.exists():
            message = f"The step {name} was recorded with other inputs, so job {self.id} cannot be resumed."
            raise Stop("storage", f"{message} Start a new one.")
        self.check()
        if (folder / STEP_RECORD).exists():
            records.write_bytes(self._repair_file, b"")
            self.report(name, "running again, since a step's record was damaged", milestone=True)
        folder.mkdir(parents=True, exist_ok=True)
        value = action(folder)
        records.write(folder / STEP_RECORD, _Stored(fingerprint, value))
        self._sync_parents(name)
        return value

    def once(self, name: str, effect: Callable[[], object], inputs: object = None) -> None:
        """Run a step that has no value to store.

        If its record is damaged it is run again, unless later steps have built on it, whose work it could undo.
        """
        if self._is_damaged_and_overtaken(name):
            return

        def take(_: Path) -> None:
            effect()

        self.step(name, type(None), take, inputs)

    def map(self, action: Callable[[Item], T], items: Sequence[Item], at_once: int) -> list[T | Failure]:
        """Run `action` on each item in parallel, and return failures as values."""

        def attempt(item: Item) -> T | Failure:
            try:
                return action(item)
            except Stop:
                raise
            except Failure as failure:
                return failure

        if len(items) <= 1:
            return [attempt(item) for item in items]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(at_once) as pool:
            return list(pool.map(attempt, items))

    def all(self, action: Callable[[Item], T], items: Sequence[Item], at_once: int) -> list[T]:
        """Run `action` on each item in parallel, and raise the first failure once all have ended."""
        values = []
        for result in self.map(action, items, at_once):
            if isinstance(result, Failure):
                raise result
            values.append(result)
        return values

    def gate(self, step: str, question: str, tree: str, so_far: Outcome, **options: Unpack[_GateOptions]) -> GateAnswer:
        """Return the user's answer to a question. Until there is one, the job waits, with `so_far` as its result."""
        gate = Gate(id=records.digest([self.id, step, tree])[:8], step=step, question=question, **options)
        answer_file, tree_file = self.folder.answer_file(step), self.folder.steps / step / "tree.json"
        if self._repair_file.exists() and records.read_if_intact(tree_file, str) != tree:
            answer_file.unlink(missing_ok=True)  # it was given for other work than the repair has come to
        if answer := records.read_if_intact(answer_file, GateAnswer):
            return answer
        tree_file.parent.mkdir(parents=True, exist_ok=True)
        records.write(tree_file, tree)
        self._sync_parents(step)
        raise AtGate(gate, so_far)

    def lock(self, path: Path, holder: str) -> BinaryIO:
        """Wait for a lock that other jobs take too. The wait is not working time."""
        private_folder(path.parent)
        if lock := try_lock(path):
            return lock
        self.report("waiting", f"for {holder}", milestone=True)
        with self._working_time.paused():
            return wait_for_lock(path, self.check)

    def report(self, step: str, text: str, milestone: bool = False) -> None:
        progress = Progress(time.time(), step, one_line(text, 200), milestone)
        records.append(self.folder.progress_file, progress, durable=False)

    def check(self) -> None:
        """Raise if the work should not go on. Anything that takes long calls this as it goes."""
        if not self.folder.record_file.exists():
            raise Stop("storage", self.folder.deleted().message)
        if self.folder.cancel_file.exists():
            raise Stop("cancelled", "The job was cancelled.")
        if self.limits.timeout and self.worked() > self.limits.timeout:
            raise Failure("timeout", f"The job used up its {duration(self.limits.timeout)} of working time.")

    def worked(self) -> float:
        """Return the seconds of work over all runs, without waits for the user, a lock, a limit or a service."""
        return self._working_time.seconds()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Enclose a wait, which is not working time. Other processes can tell by `is_waiting`."""
        _waiting_file(self.folder).touch()
        try:
            with self._working_time.paused():
                yield
        finally:
            _waiting_file(self.folder).unlink(missing_ok=True)

    def sleep(self, seconds: float) -> None:
        """Wait without using up working time. A cancellation ends the wait."""
        until = time.time() + seconds  # the wall clock also runs while a laptop is closed
        with self.waiting():
            while time.time() < until:
                self.check()
                time.sleep(0.1)

    def _is_damaged_and_overtaken(self, name: str) -> bool:
        folder = self.folder.steps / name
        stored = records.read_if_intact(folder / STEP_RECORD, _Stored[None])
        if stored or not (folder / STEP_RECORD).exists():
            return False
        ended = folder.stat().st_mtime_ns
        others = (file for file in self.folder.steps.rglob(STEP_RECORD) if file.parent != folder)
        return any(file.stat().st_mtime_ns > ended for file in others)

    def _sync_parents(self, step: str) -> None:
        """Wait until the folders that lead to a step's own are on the disk."""
        for parent in Path(self.id, self.folder.steps.name, step).parents:
            records.sync(self.folder.path.parent / parent)
