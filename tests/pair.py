"""A scripted lead, implementer and reviewer. Each reply follows from its conversation, so a resume gets the same."""

import json
import re
import shlex
from pathlib import Path

from copair.testing import Action, Reply, Say, Shell
from tests.world import finding, review

BUGGY = "def average(values):\n    total = sum(values)\n    return total / len(values)\n"
GUARDED = "def average(values):\n    total = sum(values)\n    return total / max(len(values), 1)\n"
BUG = finding()
KEY = "sk-ant-" + "api03-" + "Zx9Qw7" * 10
_BLOCK = re.compile(r'(?ms)^<(?P<tag>(?:data|user)-\w+) name="(?P<name>[^"]*)">\n(?P<text>.*?)\n</(?P=tag)>')


def write(files):
    """Return a shell command that writes these files."""
    return "; ".join(
        f'mkdir -p "$(dirname {shlex.quote(name)})"; printf %s {shlex.quote(text)} > {shlex.quote(name)}'
        for name, text in files.items()
    )


def work(command=None, question=None, wider_scope=(), unfinished=(), summary="All tests pass.", **answers):
    """Return one turn of the implementer: a command or files to write, then its answers, as F1="fixed"."""
    reply = Reply(
        {
            "summary": summary,
            "answers": [
                {"finding": name, "action": action, "reason": f"I say {action}."} for name, action in answers.items()
            ],
            "question": question,
            "wider_scope": list(wider_scope),
            "unfinished": list(unfinished),
        }
    )
    if not command:
        return [reply]
    if isinstance(command, dict):
        command = write(command)
    return [Shell(command), reply]


def rule(*findings, **rulings):
    """Return a later review, with its rulings, as F1="confirm"."""
    return review(
        *findings,
        rulings=[{"finding": name, "action": action, "reason": f"I {action}."} for name, action in rulings.items()],
    )


def draft(**changes):
    plan = {"advice": None, "title": "Simplify average", "approach": "Drop the guard.", "steps": ["Edit app.py."]}
    plan |= {"scope": ["app.py"], "success": "It is shorter.", "risky": False, "questions": [], "answers": []}
    return Reply(plan | changes)


def blocks_in(prompt):
    """Return the text of a prompt's marked blocks, by name."""
    return {block["name"]: block["text"] for block in _BLOCK.finditer(prompt)}


def reply_fields(request):
    if not request.schema:
        return {}
    return request.schema["properties"]


def role_of(request):
    """Tell the role by the reply that is asked for, and the two reviewers by what they are given."""
    fields = reply_fields(request)
    if not fields:
        return "consulted"
    if "wider_scope" in fields:
        return "implementer"
    if "findings" not in fields:
        return "lead"
    for blocks in map(blocks_in, request.prompts):
        # The code's reviewer may be shown a plan's file too, but with the results of the checks.
        if "docs/plans/" in blocks.get("files", "") and "checks" not in blocks:
            return "plan_reviewer"
    return "reviewer"


def turn_number(request):
    """Return how many turns this role has had before the present one."""
    if role_of(request) == "implementer":
        # Two later prompts can be equal. The first comes twice only if its turn was interrupted.
        prompts = [prompt for prompt in request.prompts if {"scope", "answer"} & blocks_in(prompt).keys()]
        return len([prompt for prompt in prompts if prompt != prompts[0]])
    return len({prompt for prompt in request.prompts if blocks_in(prompt)}) - 1


def clean_review(request):
    """Return a review with no findings, in the form that is asked for."""
    if "rulings" in reply_fields(request):
        return rule()
    return review()


def next_action(turn, request):
    """Return the action of a turn that comes after the tool calls made so far. The last one repeats."""
    if isinstance(turn, Action):
        return turn
    return turn[min(request.calls_this_turn, len(turn) - 1)]


def pair(implementer=(), reviewer=(), lead=(), plan_reviewer=()):
    """Return a script that plays each role's turns in order. The last repeats; a reviewer with none finds nothing."""
    turns_by_role = {
        "implementer": implementer,
        "reviewer": reviewer,
        "lead": lead or [draft()],
        "plan_reviewer": plan_reviewer,
    }

    def script(request):
        role = role_of(request)
        if role == "consulted":
            return Say("LEAD_SAYS_SO")
        turns = turns_by_role[role]
        if not turns:
            return clean_review(request)
        return next_action(turns[min(turn_number(request), len(turns) - 1)], request)

    return script


def turns_of(world, role):
    """Return the first request of each of that role's turns."""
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
    """Return the folders of the pool that this world's jobs hold."""
    files = world.home.glob("state/projects/*/jobs/*/workspaces.json")
    return [Path(one["root"]) for file in files for one in json.loads(file.read_text())["reserved"].values()]
