"""Rounds spent waiting for the host's background work. Only the host can wake a session that has stopped."""

from copair.agents.hook_events import HookEvent
from copair.laws.loops import Loop
from copair.text import listed, one_line


def awaited(loop: Loop, event: HookEvent) -> list[str]:
    """What is running, apart from what the user has said not to wait for."""
    running = [task for task in event.background_tasks or [] if task.get("status", "running") in ("running", "pending")]
    names = [
        one_line(str(task.get("command") or task.get("description") or task.get("id") or "a task"), 60)
        for task in running
    ]
    return [name for name in names if name not in loop.not_awaited]


def explanation(names: list[str]) -> str:
    return (
        f"It goes on when this background work reports: {listed(names, 3)}. If that never ends, as a server does not, "
        "run `copair loop resume` and send the session any message."
    )


def advice(names: list[str]) -> str:
    """For the session, which can avoid a wait that would never end."""
    if not names:
        return ""
    return (
        f"Still running in the background: {listed(names, 3)}. After a round that changes nothing, the loop waits for "
        "that to end. So stop a server or a watcher of yours once you no longer need it."
    )
