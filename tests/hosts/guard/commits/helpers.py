"""Commits, and the queue that they end up in."""

from copair.hosts.guard.commits import queue


def commit(name):
    """Return a script that commits a new file."""
    return f"echo {name.upper()} > {name}.py; git add {name}.py; git commit -qm {name}"


def queued(project):
    return [commit.id for batch in queue.batches(project) for commit in batch.commits]
