"""Tasks as plain text and as Markdown."""

from collections import defaultdict
from collections.abc import Iterable

from copair.base.text import as_markdown, one_line, printable
from copair.board import roasts
from copair.board.model import BoardChange, Task

HEADINGS = {"in_progress": "In progress", "wait_for_roast": "Waiting for a roast", "backlog": "Backlog", "done": "Done"}


def state(task: Task) -> str:
    words = [task.status]
    if task.blocked:
        words.append("blocked")
    if task.e2e_tested:
        words.append("e2e")
    elif task.tested:
        words.append("tested")
    return ", ".join(filter(None, words))


def table(tasks: Iterable[Task]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [("ID", "STATUS", "SEVERITY", "POINTS", "AREA", "TITLE")]
    for task in tasks:
        rows.append((task.id, state(task), task.severity or "", str(task.points or ""), task.area or "", task.title))
    return rows


def card(task: Task) -> str:
    """Return all of a task's fields and notes, one to a line."""
    notes = [("Note", f"{note.text} ({_signature(note.who, note.at)})") for note in task.notes]
    lines = [f"{task.id}  {task.title}"]
    for label, text in [*_facts(task), *notes]:
        margin = f"  {label:<12}"
        lines.append(margin + text.replace("\n", "\n" + " " * len(margin)))
    return printable("\n".join(lines))


def change_line(change: BoardChange) -> str:
    before, after = change.before or {}, change.after or {}
    names = [name for name in after or before if name not in ("id", "created", "updated")]
    if before and after:
        fields = ", ".join(f"{name}: {before[name]} -> {after[name]}" for name in names)
    else:
        values = after or before
        fields = ", ".join(f"{name}: {values[name]}" for name in names)
    return one_line(f"{change.at[:19]}  {change.who}  {change.action}  {fields}")


def markdown(name: str, tasks: list[Task]) -> str:
    groups = defaultdict(list)
    for task in tasks:
        groups[task.status].append(task)
    blocks = [f"# The board of {as_markdown(name)}"]
    for status, group in groups.items():
        blocks.append(f"## {HEADINGS.get(status) or as_markdown(status.capitalize())} ({len(group)})")
        for task in group:
            rows = [*_facts(task), *(("Note", note.text) for note in task.notes)]
            blocks.append(f"### {_markdown_lines(f'{task.id}: {task.title}')}")
            blocks.append("\n".join(f"- **{label}:** {_markdown_lines(text)}" for label, text in rows))
    return "\n\n".join(blocks)


def _markdown_lines(text: str) -> str:
    return "<br>".join(map(as_markdown, text.split("\n")))


def _facts(task: Task) -> list[tuple[str, str]]:
    rows = (
        ("Status", state(task)),
        ("Branch", f"{task.branch}, as {task.commit_id[:10]}" if task.commit_id else None),
        ("Blocked", task.blocked),
        ("Held by", task.holder),
        ("Severity", task.severity),
        ("Points", task.points and str(task.points)),
        ("Area", task.area),
        ("Phase", task.phase),
        ("Waits on", ", ".join(task.dependencies)),
        ("Finding of", task.parent_task),
        ("Description", task.description),
        ("Why", task.why),
        ("Done when", task.exit_condition),
        ("Evidence", task.evidence),
        ("Reason", task.reason),
        ("Tested", task.tested_how),
        ("End to end", task.e2e_how),
        *(("Roast", roasts.describe(one)) for one in roasts.rounds_of(task)),
    )
    return [(label, str(text)) for label, text in rows if text]


def _signature(who: str | None, at: str | None) -> str:
    return ", ".join(filter(None, (who, at and at[:16].replace("T", " ")))) or "undated"
