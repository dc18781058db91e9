"""The background tasks of a loop's session, for which the loop waits."""

from copair.agents.hook_events import HookEvent
from copair.base.text import listed, one_line
from copair.hosts.loop.loops import LoopRecord


def running_tasks(loop: LoopRecord, event: HookEvent) -> list[str]:
    """List the host's running background tasks, except those that the user chose not to wait for."""
    running = [task for task in event.background_tasks or [] if task.get("status", "running") in ("running", "pending")]
    names = [
        one_line(str(task.get("command") or task.get("description") or task.get("id") or "a task"), 60)
        for task in running
    ]
    return [name for name in names if name not in loop.not_awaited]


def describe_wait(names: list[str]) -> str:
    return (
        f"It continues when this background work finishes: {listed(names, 3)}. "
        "If that is a server or never ends, run `copair loop resume` and send the session any message."
    )


def reminder(names: list[str]) -> str:
    """Remind the session of its background tasks, so that it can avoid an endless wait."""
    return (
        f"Still running in the background: {listed(names, 3)}. After a round that changes nothing, the loop waits for "
        "that to end. So stop a server or a watcher of yours once you no longer need it."
    )
