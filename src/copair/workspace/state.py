"""What a job stores about its workspaces."""

from pathlib import Path

from msgspec import Struct

from copair.base.project import Project
from copair.workspace.pool import Purpose


class Reservation(Struct, frozen=True):
    """Where a workspace is that stays a job's own while no worker runs."""

    slot: Path
    root: Path


class WorkspacesState(Struct, frozen=True):
    """What a job keeps of its workspaces from one worker to the next."""

    project: Project
    reserved: dict[Purpose, Reservation] = {}
    tree: str | None = None
    """What the writer's workspace last held. A new one starts from that."""
    generated: list[str] = []
    """What an install command made that git does not ignore, or that would be taken for private."""
    notices: list[str] = []
    withheld: list[str] = []
    """What the checks did not get."""
    set_aside: list[str] = []
    """What was kept when the writer's folder was given back, as on a cancel, or put back to an earlier tree."""
