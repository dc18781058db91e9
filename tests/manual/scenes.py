"""The scratch projects in which the manual's commands run, and what their placeholders stand for there.

A command runs in the first of SCENES whose pattern it matches. The files and tasks that it names are made for it.
"""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from copair.testing import HttpError, Say
from tests.pair import BUG, BUGGY, build, pair, work
from tests.workflows.review.pull_request.helpers import review_pull
from tests.workflows.roast.helpers import conclusion, framing
from tests.world import AFTER, BEFORE, finding, review

CHECK = "test -f app.py"
TASK = "SB-001"
# By a word and the one before it, else by the word before it, else by the word. Any other word stays as it is.
PLACEHOLDERS = {
    "--check *": CHECK,
    "--pr *": "7",
    "--base *": "main",
    "--format ...": "markdown",
    "--budget-tokens N": "1000000",
    "cite FILE": "sources.json",
    "import FILE": "tasks.jsonl",
    "FILE": "notes.md",
    "PATH": "notes.md",
    "ID": TASK,
    "IDS": TASK,
    "N": "2",
    "SECONDS": "60",
}
# By the name of a file, else by its suffix.
CONTENTS = {
    "tasks.jsonl": '{"id": "OLD-1", "title": "An imported task"}\n',
    ".py": "def board_order(connection):\n    return []\n",
}
_PATH = re.compile(r"(?!/|origin/|team/|JOB/)[\w.~/-]*(/[\w-]*|\w\.[a-z]{2,5})")


class Scene(NamedTuple):
    pattern: str
    prepare: Callable
    """Takes the world, and returns placeholders of its own."""
    exits: tuple[int, ...] = (0,)
    has_board: bool = True
    on_github: bool = False


def fill(words, placeholders, site):
    """Replace the placeholders in a command. An address becomes that of the test's own site."""
    values = PLACEHOLDERS | placeholders
    filled = [words[0]]
    for before, word in pairwise(words):
        keys = [f"{before} {word}", f"{before} *", word]
        if word.startswith("-"):
            keys = []
        value = next((values[key] for key in keys if key in values), word)
        filled.append(re.sub(r"(?<=://)[^/]+", site.address, value))
    return filled


def make_project(world, scene, commands, site):
    """Make a repository with an uncommitted bug, and with the files and tasks that these commands name."""
    if not scene.on_github:
        world.commit({"copair.toml": f'[checks]\ncommands = ["{CHECK}"]\n'})
        world.commit({"app.py": BEFORE})
        world.git("clone", "-q", "--bare", world.repo, world.path("~/origin.git"))
        world.git("remote", "add", "origin", world.path("~/origin.git"))
        world.write("app.py", AFTER)
    site.pages["/cited"] = "It works well."
    cited = [{"claim": "It works.", "url": f"{site.url}/cited", "quote": "works well"}]
    contents = CONTENTS | {"sources.json": json.dumps(cited), ".db": _loop_board()}
    words = {word for command in commands for word in fill(command.words, {}, site)}
    for name in filter(_PATH.fullmatch, words):
        if name.endswith("/"):
            name += "module.py"
        if not world.path(name).exists():
            world.write(name, contents.get(name, contents.get(Path(name).suffix, "words\n")))
    world.git("add", "-A")
    if scene.has_board:
        named = {TASK, *re.findall(r"\b[A-Z]{2}-\d+", " ".join(words))}
        tasks = [{"id": task, "title": "Limit the cache", "area": "api"} for task in sorted(named)]
        tasks.append({"id": "SB-900", "title": "Add the cache", "status": "done"})
        _do(world, "todo", "init")
        _do(world, "todo", "import", "-", stdin="\n".join(map(json.dumps, tasks)))


def _loop_board():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE item (id, title, status)")
        return database.serialize()


def _do(world, *words, **options):
    run = world.copair(*words, "--json", **options)
    assert run.code in (0, 3, 4), run.err
    return run


def _of_job(run):
    assert run.job, run.err
    placeholders = {"JOB": run.job, "BUILD": run.job, "JOB/F1": f"{run.job}/F1"}
    if run.json["gate"]:
        placeholders["--gate *"] = run.json["gate"]["id"]
    return placeholders


def _nothing(world):
    return {}


def _trusted(world):
    _do(world, "config", "trust")
    return {}


def _rule_and_loop(world):
    _do(world, "rules", "set", "P1", "Money is in cents.", "--words", "use cents")
    _do(world, "loop", "init", "backend")
    return {}


def _thread(world):
    world.script(Say("Yes."))
    return _of_job(_do(world, "ask", "Is it safe?", "--thread", "NAME"))


def _failed_job(world):
    world.script(HttpError(400, {"type": "invalid_request_error", "message": "Not now."}))
    return _of_job(world.ask("Is it safe?"))


def _roast(world):
    world.script(framing(), conclusion(BUG))
    return _of_job(_do(world, "roast", "app.py", "--ask", "Is it safe?"))


def _review(world):
    _trusted(world)
    world.script(review(finding(repro="grep -q 'if not values' app.py")))
    return _of_job(_do(world, "review"))


def _dismissal(world):
    world.script(review(BUG))
    reviewed = _do(world, "review")
    dismissal = _do(world, "dismiss", reviewed.job, "F1", "--reason", "It cannot happen.").json["id"]
    return _of_job(reviewed) | {"--undo JOB": reviewed.job, "--undo *": dismissal}


def _pull_request(world):
    return _of_job(review_pull(world, BUG))


def _waiting_build(*options, findings=()):
    def prepare(world):
        world.commit({"app.py": BEFORE, "README.md": "Averages.\n"})
        world.script(pair([work({"app.py": BUGGY})], [review(*findings)]))
        return _of_job(build(world, "--implementer", "codex", "--solo", *options))

    return prepare


def _manual_turn(world):
    return _of_job(build(world, "--implementer", "manual", "--check", CHECK))


SCENES = {
    "new project": Scene(r"^copair (todo|loop) init", _nothing, has_board=False),
    "pull request": Scene(r"--pr |jobs post", _pull_request, exits=(0, 3), has_board=False, on_github=True),
    "failing check": Scene(r"--tolerate", _waiting_build("--check", "false")),
    "capped build": Scene(r"JOB .*--rounds", _waiting_build("--no-check", "--rounds", "1", findings=[BUG])),
    "manual turn": Scene(r"^copair reply JOB$", _manual_turn, exits=(4,)),
    "failed job": Scene(r"jobs resume", _failed_job),
    "roast": Scene(r"roast --dismiss", _roast),
    "dismissal": Scene(r"--undo", _dismissal),
    "thread": Scene(r"^copair threads", _thread),
    "review": Scene(r"JOB.*F\d|--fix JOB|--from-job|jobs show.* --format", _review, exits=(0, 3)),
    "waiting build": Scene(r"\b(JOB|BUILD)\b|^copair jobs", _waiting_build("--check", CHECK), exits=(0, 4)),
    "rule and loop": Scene(r"^copair (rules|loop)", _rule_and_loop),
    "stale file": Scene(r"todo render .*--check", _nothing, exits=(3,)),
    "board": Scene(r"^copair todo", _nothing),
    "to review": Scene(r"^copair review", _nothing),
    "to build": Scene(r"^copair (plan|build|work)", _trusted, exits=(0, 4)),
    "to ask": Scene(r"^copair (ask|roast|search|research|cite)", _trusted),
    "anything else": Scene(r"", _trusted),
}


def scene_of(command):
    return next(name for name, scene in SCENES.items() if re.search(scene.pattern, str(command)))
