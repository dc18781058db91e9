"""Runs the action's scripts as a runner does."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_step(world, name, **inputs):
    """Run the step that calls a script, with a value for each variable that it sets. Return the run and its outputs."""
    step = rf"(?m)^      env:\n((?:        .*\n)+)      run: (.*/{name}\.sh.*)"
    variables, command = re.search(step, (ROOT / "action.yml").read_text()).groups()
    assert set(re.findall(r"(\w+): ", variables)) <= {*inputs, *world.env}
    output = world.write("~/output", "")
    runner = {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_ACTOR": "ann",
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_OUTPUT": str(output),
        "GITHUB_REPOSITORY": "acme/shop",
        "GITHUB_STEP_SUMMARY": str(world.write("~/summary", "")),
        "GITHUB_WORKSPACE": str(world.repo),
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(world.home),
    }
    run = world.run("bash", "-eo", "pipefail", "-c", command, **runner | inputs)
    return run, dict(line.split("=", 1) for line in output.read_text().splitlines())
