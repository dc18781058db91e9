"""Checks in a project with installed dependencies, while faults strike the copying of those."""

import hashlib

from tests.chaos import faults
from tests.chaos.scenarios.shared import CHECK
from tests.chaos.scenarios.writing import guard_it

FILES = [f"node_modules/p{package:02}/m{module:03}.js" for package in range(20) for module in range(150)]
WRONG = "WRONG_DEPENDENCIES"
# The next reset has all this to undo.
MAKE_A_MESS = "rm -r node_modules/p0*; truncate -s 1 node_modules/p1*/*; touch node_modules/p19/stray.js"


def _install(world, version):
    """Write the dependencies, and return a check that prints WRONG unless it gets exactly those."""
    texts = {name: f"// {name} {version}\n" * 20 for name in FILES}
    for name, text in texts.items():
        world.write(name, text)
    digest = hashlib.sha256("".join(texts.values()).encode()).hexdigest()
    compare = f'test "$(cat node_modules/*/* | sha256sum)" = "{digest}  -" -a "$(ls node_modules/p19 | wc -l)" = 150'
    return f"{CHECK}{{ {compare} || {{ echo {WRONG.lower()} | tr a-z A-Z; exit 1; }}; }}; {MAKE_A_MESS}; "


def workspaces(world, user, dice, saboteur):
    def checked(command):
        """Delegate an edit, abandon it, and return the result of its check."""
        results = []

        def at_gate(run):
            results.extend(run.result["checks"])
            return ["jobs", "cancel", run.job]

        job = user.start("ask", "Guard it", "--worktree", "--agent", "codex", "--check", command)
        user.settle(job, at_gate)
        assert not [result for result in results if WRONG in result["output"]], f"a workspace was wrong: {results}"
        return {result["passed"] for result in results}

    world.script(guard_it)
    with saboteur.striking(faults.TO_COPIES, longest_pause=1):
        for version in (1, 2):
            check = _install(world, version)
            assert True not in checked(check + "grep -q 'if not values' app.py"), "a false pass"
    assert checked(check + "grep -q max app.py") == {True}, "a later check failed for no reason"
