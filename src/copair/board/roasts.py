"""Records the reviews of a task, and what came of them.

The rounds are in the task's `extra`, as rows of the Sijav plugins' `roast` table, so that imported rounds continue.
"""

import os
from pathlib import Path

from copair.base.errors import Refused
from copair.base.folders import is_file
from copair.board.board import Board
from copair.board.model import Fields, Task


def rounds_of(task: Task) -> list[Fields]:
    """Return a task's rounds, oldest first. An import can have put anything under their name, which is left out."""
    stored = task.extra.get("roasts")
    if isinstance(stored, list) and all(isinstance(one, dict) for one in stored):
        return stored
    return []


def record(board: Board, task_id: str, file: Path, root: Path, filed: list[str] | None, **outcome: object) -> Task:
    """Add a round for the review in `file`, or update the round that has that file.

    A file under `root` is stored by its relative path. A value of None leaves that part of the outcome as it is.
    """
    file = Path(os.path.normpath(file.absolute()))
    with board.writing():
        task = board.get(task_id)
        rounds = [dict(one) for one in rounds_of(task)]
        if task.extra.get("roasts") and not rounds:
            raise Refused(f"Cannot record a roast: {task.id} was imported with a field `roasts` of another kind.")
        current = next((one for one in rounds if os.path.normpath(root / str(one.get("file"))) == str(file)), None)
        if current is None:
            current = _new_round(rounds, file, root)
            rounds.append(current)
        if filed is not None:
            current["filed"] = ",".join(dict.fromkeys(board.get(name).id for name in filed))
        current |= {name: value for name, value in outcome.items() if value is not None}
        current["at"] = board.database.now()
        return board.update(task, "roast", extra={**task.extra, "roasts": rounds})


def describe(one: Fields) -> str:
    """Return a round in one line."""
    parts = [f"round {one.get('round')}, in {one.get('file')}"]
    parts += [f"{name} {one[name]}" for name in ("score", "criticals") if one.get(name) is not None]
    if one.get("filed") is None:
        parts.append("not yet judged")
    else:
        parts.append(f"filed {one['filed'] or 'nothing'}")
    if one.get("dismissed"):
        parts.append(f"dismissed: {one['dismissed']}")
    return "; ".join(parts)


def _new_round(earlier: list[Fields], file: Path, root: Path) -> Fields:
    if not is_file(file):
        raise Refused(f"There is no file {file}. Pass the file that holds the review.")
    if file.is_relative_to(root):
        file = file.relative_to(root)
    last = max((one["round"] for one in earlier if isinstance(one.get("round"), int)), default=0)
    return {"round": last + 1, "file": str(file)}
