"""The commands and options that `copair --confined` allows. Whatever is not listed here is refused."""

import click
from click.core import ParameterSource

from copair.base.environment import refuse_if_confined

_LIMITS = "--timeout --stall-timeout --budget-tokens --budget-usd --wait-for-limit"
_JOB = f"--model --effort --background --host {_LIMITS}"
_ROLES = "--implementer --reviewer --lead --solo --rounds"
_BUILD = f"--no-plan --scope --go --save-plan --no-run {_ROLES} {_JOB}"

ALLOWED = {
    "review": (
        "--base --commit --uncommitted --staged --files --by --lens --focus --file --challenge --fail-on --no-run "
        f"--max-parts --long-context --dry-run --fresh --format {_JOB}"
    ),
    "ask": f"--file --attach --agent --profile --thread --session-thread --fresh --write --worktree --no-run {_JOB}",
    "plan": f"--file --from {_ROLES} {_JOB}",
    "build": f"--file --task --plan --fix {_BUILD}",
    "work": f"--area --parallel --max-tasks --branch --serial-checks {_BUILD}",
    "roast": f"--ask --file --mode --task --web --agent --fresh --dismiss --reason {_JOB}",
    "search": f"--file --agent {_JOB}",
    "research": f"--file --agent --depth --profile --go {_JOB}",
    "cite": _JOB,
    "reply": "--file --gate --background",
    "dismiss": "--list",
    "jobs": "",
    "jobs list": "--all",
    "jobs show": "--diff --round --format",
    "jobs wait": "--timeout --format",
    "jobs watch": "",
    "jobs log": "--prompts",
    "jobs repro": "--print",
    "jobs cancel": "",
    "jobs resume": f"--rounds --background --format {_LIMITS}",
    "threads": "",
    "threads list": "",
    "threads forget": "",
    "usage": "--days",
    "doctor": "--probe --checks",
}


def require_allowed(context: click.Context) -> None:
    """Refuse the command that is about to run, unless it and each option that was given to it are listed."""
    name = context.command_path.partition(" ")[2]
    if name not in ALLOWED:
        refuse_if_confined(f"run `copair {name}`")
    allowed = {"--json", *ALLOWED.get(name, "").split()}
    for option in context.command.params:
        was_given = context.get_parameter_source(option.name or "") == ParameterSource.COMMANDLINE
        if isinstance(option, click.Option) and was_given and allowed.isdisjoint(option.opts):
            refuse_if_confined(f"take {option.opts[-1]}")
