"""A scripted pair for whole boards. A task's title is `Task NAME`, and its work is to write NAME.txt."""

import re

from tests.pair import pair, role_of, work


def task_of(request):
    return re.search(r"Task ([a-z0-9]+)", "\n".join(request.prompts))[1]


def night(**special):
    """`special` has a script for each task that needs one of its own."""

    def script(request):
        name = task_of(request)
        return special.get(name, pair([work({f"{name}.txt": f"{name}\n"})]))(request)

    return script


def is_writing(request, name):
    return role_of(request) == "implementer" and task_of(request) == name


def add_tasks(world, *names, **dependencies):
    """Each task's id is its name in capitals."""
    world.todo("init")
    for name in (*names, *dependencies):
        after = ["--parent", dependencies[name].upper()] if name in dependencies else []
        assert world.todo("add", f"Task {name}", "--id", name.upper(), *after).code == 0


def statuses(world, **options):
    return {task["id"]: task["status"] for task in world.todo("list", **options).json}


def states(run):
    return {item["attempt"]["task"]: item["attempt"]["state"] for item in run.result["items"]}


def run_work(world, *args, **options):
    return world.copair("work", "--json", "--no-plan", *args, **options)
