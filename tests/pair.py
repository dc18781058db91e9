"""A scripted lead, implementer and reviewer. Each reply follows from its conversation, so a resume gets the same."""

import json
import shlex
from pathlib import Path

from copair.testing import Action, Reply, Say, Shell
from tests.world import finding, review

BUGGY = "def average(values):\n    total = sum(values)\n    return total / len(values)\n"
GUARDED = "def average(values):\n    total = sum(values)\n    return total / max(len(values), 1)\n"
BUG = finding()


def write(files):
    return "; ".join(
        f'mkdir -p "$(dirname {shlex.quote(name)})"; printf %s {shlex.quote(text)} > {shlex.quote(name)}'
        for name, text in files.items()
    )


def work(command=None, question=None, wider_scope=(), unfinished=(), summary="All tests pass.", **answers):
    """One turn of the implementer: a command or files to write, then its answers, as F1="fixed"."""
    given = [{"finding": name, "action": action, "reason": f"I say {action}."} for name, action in answers.items()]
    report = Reply(
        {
            "summary": summary,
            "answers": given,
            "question": question,
            "wider_scope": list(wider_scope),
            "unfinished": list(unfinished),
        }
    )
    return [*([Shell(write(command) if isinstance(command, dict) else command)] if command else []), report]


def rule(*findings, **rulings):
    """A later review, with its rulings, as F1="confirm"."""
    return review(
        *findings,
        rulings=[{"finding": name, "action": action, "reason": f"I {action}."} for name, action in rulings.items()],
    )


def draft(**changes):
    plan = {"advice": None, "title": "Simplify average", "approach": "Drop the guard.", "steps": ["Edit app.py."]}
    plan |= {"scope": ["app.py"], "success": "It is shorter.", "risky": False, "questions": [], "answers": []}
    return Reply(plan | changes)


def role_of(request):
    fields = request.schema["properties"] if request.schema else {}
    if "wider_scope" in fields:
        return "implementer"
    if "findings" in fields:
        return "plan_reviewer" if "reviewing a plan" in request.text else "reviewer"
    return "lead" if fields else "consulted"


def pair(implementer=(), reviewer=(), lead=(), plan_reviewer=()):
    """Each role's turns in order. The last one repeats, and a reviewer with none finds nothing."""
    turns = {
        "implementer": implementer,
        "reviewer": reviewer,
        "lead": lead or [draft()],
        "plan_reviewer": plan_reviewer,
    }

    def script(request):
        role = role_of(request)
        if role == "consulted":
            return Say("LEAD_SAYS_SO")
        asked = dict.fromkeys(prompt for prompt in request.prompts if "<data-" in prompt or "<user-" in prompt)
        again = sum(prompt.startswith("Go on with the work") for prompt in request.prompts)
        number = again if role == "implementer" else len(asked) - 1
        if not turns[role]:
            return rule() if "rulings" in request.schema["properties"] else review()
        turn = turns[role][min(number, len(turns[role]) - 1)]
        actions = [turn] if isinstance(turn, Action) else turn
        return actions[min(request.calls_this_turn, len(actions) - 1)]

    return script


def turns_of(world, role):
    """The first request of each of that role's turns."""
    return [request for request in world.requests if role_of(request) == role and not request.calls_this_turn]


def build(world, *args, **options):
    return world.copair("build", "Simplify average", "--json", "--no-plan", "--scope", "app.py", *args, **options)


def fates(run):
    return {found["id"]: found["fate"] for found in run.result["findings"]}


def headline(world, job):
    return world.copair("jobs", "show", job, COLUMNS="300").out.strip().split("\n")[0]


def approve(world, job, *args, **options):
    return world.copair("approve", job, "--json", *args, **options)


def question(run):
    assert run.json["gate"], run.out
    return run.json["gate"]["question"]


def delegate(world, *args, **options):
    """Hand work to one writer, with no reviewer."""
    return world.ask("Simplify average", "--write", *args, **options)


def reserved_workspaces(world):
    """The folders of the pool that a job of this world holds."""
    files = world.home.glob("state/projects/*/jobs/*/workspaces.json")
    return [Path(one["root"]) for file in files for one in json.loads(file.read_text())["reserved"].values()]
