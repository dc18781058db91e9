"""Tells a session, once, of each job that it started and whose result nobody has collected."""

from contextlib import suppress
from pathlib import Path

from copair.base.errors import Failure
from copair.base.project import find_project
from copair.jobs.folder import JobFolder, receipt_for

Output = dict[str, object]


def with_reminder(output: Output, event_name: object, reminders: dict[str, str]) -> Output:
    """Return the hook's output, with a line for each job that has stopped. `reminders` maps files to projects."""
    if event_name not in ("Stop", "SessionStart"):
        return output
    lines = []
    for file, root in sorted(reminders.items()):
        with suppress(Failure, OSError):  # the guard's and the loop's answers must get through
            lines += _take(Path(file), Path(root))
    if not lines:
        return output
    text = "\n".join([*lines, "Tell the user what came of it. Approve nothing, and raise no budget, on their behalf."])
    if event_name == "Stop":
        return output | {"decision": "block", "reason": _after(output.get("reason"), text)}
    earlier = output.get("hookSpecificOutput")
    if isinstance(earlier, dict):
        text = _after(earlier["additionalContext"], text)
    return output | {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _take(reminder: Path, root: Path) -> list[str]:
    """Remove the reminder of a job that has stopped, and return what there is to say of it."""
    receipt = receipt_for(reminder, root)
    if receipt.exists():
        reminder.unlink()
        receipt.unlink()
        return []
    folder = JobFolder.of(find_project(root), reminder.stem)
    if not folder.record_file.exists():
        reminder.unlink()
        return []
    record = folder.status()
    if record.state == "running":
        return []
    reminder.unlink()  # of two hooks at once, this fails in the second
    if record.state == "cancelled":
        return []
    return [
        f"This session started copair's {record.kind} job {record.id} (now: {record.state}), and has not collected it. "
        f"`copair --confined jobs show {record.id}` prints it."
    ]


def _after(earlier: object, text: str) -> str:
    if earlier:
        return f"{earlier}\n\n{text}"
    return text
