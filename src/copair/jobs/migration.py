"""Upgrades a job that an earlier release left unfinished to the current format, so that it can be resumed."""

from typing import Any

from msgspec.structs import replace

from copair.base import records
from copair.jobs.folder import FORMAT, Gate, JobFolder, Record


def upgrade(folder: JobFolder) -> None:
    """Rewrite a job of an older format. The caller must hold the worker's lock.

    Format 1 put other material into its prompts, so the inputs of its finished steps can no longer be compared.
    It did not note which gates were printed, so its gate counts as printed.
    """
    record = folder.stored()
    if record.format == FORMAT:
        return
    for file in folder.steps.rglob("done.json"):
        if step := records.read_if_intact(file, dict[str, Any]):
            records.write(file, {**step, "inputs": None})
    if attempts := records.read_optional(folder.attempts_file, list[dict[str, Any]]):
        crashes_marked = [{**attempt, "crashed": attempt.get("reason") == "Its worker died."} for attempt in attempts]
        records.write(folder.attempts_file, crashes_marked)
    folder.mark_printed(record.gate)
    folder.update(format=FORMAT, gate=gate_of(record))


def gate_of(record: Record) -> Gate | None:
    """Return a job's gate, with the fields that format 1 left to be told from the name of its step."""
    gate = record.gate
    if not gate or record.format == FORMAT:
        return gate
    if record.kind == "ask":
        return replace(gate, is_last=gate.step.endswith("/gate"))
    is_last = gate.step.startswith("end-")
    return replace(gate, is_last=is_last, takes_message=is_last and record.kind == "build")
