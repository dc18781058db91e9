"""A pull request's author, and findings for it."""

from copair.workflows.review.model import Coverage, Result
from tests.world import finding, review

OTHER = "from app import average\n\nprint(average([]))\n"
SCRIPT = "python3 -c 'import app; app.average([])'"
OUTSIDE = finding(
    title="A caller passes nothing",
    file="other.py",
    quote="print(average([]))",
    scenario="This script crashes on start.",
    severity="low",
)
REMOVED = finding(
    title="The guard is gone", side="old", line_start=2, line_end=3, quote="if not values:\n return 0", severity="low"
) | {"scenario": "Callers relied on zero."}
RESULT = Result(
    verdict="pass",
    findings=[],
    coverage=Coverage(["app.py"], []),
    base=None,
    tree="",
    scope="pull request",
    lens="standard",
    fail_on="high",
    reviewers=[],
    summary="",
    risks=[],
    blind_spots=[],
    opened=[],
    widened=[],
    notices=[],
)


def push(github, files, message="More work"):
    world = github.world
    for name, content in files.items():
        world.write(f"~/author/{name}", content)
    for command in (["add", "-A"], ["commit", "-qm", message], ["push", "-q", "origin", "HEAD:refs/pull/7/head"]):
        world.git(*command, cwd=world.path("~/author"))


def review_pull(world, *findings, options=(), **run_options):
    """Review the pull request with nothing remembered on this machine, as in CI."""
    world.script(review(*findings))
    return world.review("--pr", "7", "--fresh", *options, **run_options)
