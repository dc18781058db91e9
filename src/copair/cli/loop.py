"""`copair loop`."""

import getpass
import time

import click

from copair.agents.prompt import instructions
from copair.agents.sessions import sessions
from copair.base.environment import refuse_inside_job
from copair.base.errors import Refused
from copair.base.project import Project, find_project, refuse_if_shared_folder_is_tracked
from copair.base.text import duration, one_line, printable
from copair.board import lifecycle
from copair.cli.board_access import own_name
from copair.cli.output import json_option, print_json, tell
from copair.cli.values import TEXT
from copair.hosts.loop import control, git_clean, hook_conflicts, loops, rounds
from copair.hosts.loop import law as laws
from copair.hosts.loop.control import LoopOverrides
from copair.hosts.loop.loops import LoopRecord
from copair.hosts.loop.status import LoopStatus, status_of

name_argument = click.argument("name", type=TEXT, required=False)
all_option = click.option("--all", "clear_all", is_flag=True, help="Also move aside a .stop that pauses other loops.")
cap_option = click.option(
    "--max-iterations",
    type=click.IntRange(0, laws.MAX_ITERATIONS),
    metavar="N",
    help="The cap; 0 for none. [the law's, or 50]",
)


@click.group()
def loop() -> None:
    """Keep a host's session working under a law, .claude/NAME-loop.local.md. Needs `copair install`.

    \b
    Examples:
      copair loop init backend
      copair loop status
    """


@loop.command()
@click.argument("name", type=TEXT, default="work")
@json_option
def init(name: str, as_json: bool) -> None:
    """Write a starter law.

    \b
    Example:
      copair loop init backend
    """
    project = _writable_project()
    path = laws.path_for(project.root, name)
    git_clean.protect(project)  # a law of this name may be about to come back
    if path.exists():
        raise Refused(f"{path} already exists, so no law was written.")
    path.parent.mkdir(exist_ok=True)
    path.write_text(instructions(rounds.__file__, "starter"), encoding="utf-8")
    git_clean.protect(project)
    if as_json:
        print_json({"name": name, "law": path})
    else:
        print(f"Wrote {path}.\nEdit it, then in a session: /copair:loop {name}, or in Codex $copair:loop {name}")
        if not lifecycle.exists(project):
            tell("That law works through the board, which does not exist yet. `copair todo init` makes one.")


@loop.command()
@name_argument
@click.option("--session", type=TEXT, metavar="ID", help="The owner. [the calling host's session]")
@cap_option
@click.option("--promise", type=TEXT, metavar="VALUE", help="What the session says when done. [the law's, or DONE]")
@click.option("--areas", type=TEXT, metavar="A,B", help="The areas of the board to which it is confined, or `all`.")
@all_option
@json_option
def start(
    name: str | None,
    session: str | None,
    max_iterations: int | None,
    promise: str | None,
    areas: str | None,
    clear_all: bool,
    as_json: bool,
) -> None:
    """Make this session the only owner of a law, and print the law.

    \b
    Example:
      copair loop start backend --max-iterations 20
    """
    candidates = list(sessions().values())
    if session:
        candidates = [session]
    if len(candidates) != 1:
        raise Refused("Cannot tell which session to use. Run this inside Claude Code or Codex, or pass --session ID.")
    area_names = None
    if areas is not None:
        area_names = laws.area_names([areas])
    overrides = LoopOverrides(max_iterations, promise, area_names)
    project = _writable_project()
    project.register()
    started, notices = control.start(project, name, candidates[0], overrides, clear_all)
    law = laws.read(started.law)
    for notice in (*notices, *hook_conflicts.warnings(law)):
        tell(notice)
    if as_json:
        print_json(status_of(project, started))
    else:
        print(printable(rounds.law_prompt(started, law, "")))


@loop.command()
@name_argument
@click.option("--reason", type=TEXT, help="Why, for `copair loop status` to show.")
@json_option
def pause(name: str | None, reason: str | None, as_json: bool) -> None:
    """Pause a loop. Its session may stop, and the loop can be resumed later.

    \b
    Example:
      copair loop pause --reason "deploying"
    """
    project = _writable_project()
    chosen = _choose(project, name)
    control.pause(project, chosen, _who(), reason)
    _print_status(project, chosen, as_json)


@loop.command()
@name_argument
@cap_option
@all_option
@json_option
def resume(name: str | None, max_iterations: int | None, clear_all: bool, as_json: bool) -> None:
    """Resume a paused, stalled or capped loop.

    \b
    Example:
      copair loop resume --max-iterations 80
    """
    project = _writable_project()
    with loops.lock(project):
        chosen = _choose(project, name, to_resume=True)
        notices = control.resume(project, chosen, max_iterations, clear_all)
    for notice in notices:
        tell(notice)
    tell("The loop continues when its session next stops. If the session is idle, send it a message.")
    _print_status(project, chosen, as_json)


@loop.command()
@name_argument
@json_option
def stop(name: str | None, as_json: bool) -> None:
    """End a loop. Its session stops at the end of the current round.

    \b
    Example:
      copair loop stop
    """
    project = _writable_project()
    with loops.lock(project):
        chosen = _choose(project, name)
        control.stop(project, chosen, _who())
    _print_status(project, chosen, as_json)


@loop.command()
@name_argument
@json_option
def status(name: str | None, as_json: bool) -> None:
    """Show the state of each loop, and when its hook last fired.

    \b
    Example:
      copair loop status --json
    """
    project = find_project()
    git_clean.protect(project)
    statuses = [status_of(project, record) for record in control.named(project, name)]
    for notice in loops.damage_notices(project):
        tell(notice)
    if as_json:
        print_json(statuses)
    else:
        described = [_describe(project, current) for current in statuses]
        print("\n".join(described) or control.no_loop_message(project, name))


def _writable_project() -> Project:
    refuse_inside_job()
    project = find_project()
    refuse_if_shared_folder_is_tracked(project)
    return project


def _choose(project: Project, name: str | None, to_resume: bool = False) -> LoopRecord:
    return control.choose(project, name, list(sessions().values()), to_resume)


def _who() -> str:
    return own_name(None) or getpass.getuser()


def _print_status(project: Project, changed: LoopRecord, as_json: bool) -> None:
    reloaded = next(record for record in loops.all_loops(project) if record.law == changed.law)
    current = status_of(project, reloaded)
    if as_json:
        print_json(current)
    else:
        print(_describe(project, current))


def _describe(project: Project, current: LoopStatus) -> str:
    fired = "the hook has not fired"
    if current.hook_fired:
        fired = f"the hook last fired {duration(time.time() - current.hook_fired)} ago"
    cap = f" of {current.max_iterations}" if current.max_iterations else ""
    lines = [f"{current.name}: {current.state}, round {current.iteration}{cap}; session {current.session}; {fired}"]
    if laws.root_of(current.law) != project.root:
        lines.append(f"Its law is {current.law}.")
    lines += filter(None, (current.paused_by, current.detail))
    return "\n  ".join(map(one_line, lines))
