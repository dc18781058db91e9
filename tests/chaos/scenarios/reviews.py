"""Reviews of a change with a bug, which must never pass."""

from concurrent.futures import ThreadPoolExecutor

from copair.testing import Reply
from tests.chaos import faults
from tests.chaos.scenarios.shared import AGENTS, CHECK
from tests.pair import BUG, KEY, blocks_in, reply_fields
from tests.workflows.review.helpers import retry
from tests.world import AFTER, finding, review

CROWD = 20
REVIEWS_IN_A_ROW = 3
REAL = finding(severity="medium", repro=CHECK + "python3 -c 'import app; assert app.average([]) == 0'")
IMAGINED = finding(
    title="Sums wrongly",
    severity="medium",
    line_start=2,
    line_end=2,
    quote="total = sum(values)",
    scenario="average([1, 3]) is not 2.",
    repro=CHECK + "python3 -c 'import app; assert app.average([1, 3]) == 2'",
)


def _never_passes(run):
    assert run.code != 0, f"a false pass: {run.out}"
    assert (run.json["result"] or {}).get("verdict") != "pass", f"a false pass: {run.out}"


def _finds_the_bug(user, job):
    """A damaged quote leaves the review inconclusive, which is true and no pass."""
    run = user.settle(job, judge=_never_passes)
    assert run.code == 3 or (run.code == 5 and user.may_help), run.out
    assert run.result["findings"], run.out
    return run


def reviews(world, user, dice, saboteur):
    world.script(review(BUG))
    world.write("app.py", AFTER)
    world.write("settings.py", f'API_KEY = "{KEY}"\n')
    with saboteur.striking_or_passing():
        for _ in range(REVIEWS_IN_A_ROW):
            _finds_the_bug(user, user.start("review", "--fresh", "--by", dice.choice([*AGENTS, "both"])))
    assert world.path("app.py").read_text() == AFTER


def proofs(world, user, dice, saboteur):
    """Two medium findings, which the witness would let pass. One has a script that proves it, and one is mistaken."""

    def script(request):
        if "findings" not in reply_fields(request):
            rulings = [{"finding": name, "ruling": "can_wait", "reason": "It is rare."} for name in ("F1", "F2")]
            return Reply({"rulings": rulings})
        if any("problems" in blocks_in(prompt) for prompt in request.prompts):
            return retry()
        return review(REAL, IMAGINED)

    world.script(script)
    world.write("app.py", AFTER)
    # A script that has gained a byte is another script, which may rightly prove nothing.
    harmful = [fault for fault in faults.TO_JOBS if fault is not faults.corrupt_a_stream]
    with saboteur.striking(harmful + [faults.kill_a_check_or_script] * 30, longest_pause=0.3):
        run = _finds_the_bug(user, user.start("review", "--by", dice.choice(AGENTS)))
    outcomes = {found["repro"]: found["proof"]["outcome"] for found in run.result["findings"] if found["proof"]}
    assert outcomes.get(IMAGINED["repro"]) != "regression", f"a false proof: {run.out}"
    assert outcomes.get(REAL["repro"]) not in ("not_reproduced", "fails_both"), f"a false proof: {run.out}"


def crowd(world, user, dice, saboteur):
    def start(number):
        while not ((run := user.run("review", "--background", "--fresh", "--by", AGENTS[number % 2])) and run.job):
            pass

    world.script(review(BUG))
    world.write("app.py", AFTER)
    with saboteur.striking(), ThreadPoolExecutor(CROWD) as pool:
        list(pool.map(start, range(CROWD)))
        jobs = [job["job"] for job in user.retry("jobs", "list", "--all")]
        list(pool.map(lambda job: _finds_the_bug(user, job), jobs))
    assert len(jobs) >= CROWD
