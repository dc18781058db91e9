"""The loop between the implementer and the reviewer, and the ways in which it ends."""

import time

import pytest

from tests.pair import BUG, BUGGY, GUARDED, blocks_in, build, fates, pair, role_of, rule, turns_of, work
from tests.world import BEFORE, finding, review, usage_limit

pytestmark = pytest.mark.usefixtures("committed")
FIRST = work({"app.py": BUGGY})


def test_a_build_is_planned_revised_and_committed_with_either_agent_implementing(world, agent):
    other = {"claude": "codex", "codex": "claude"}[agent]
    wrong = finding(title="Sum overflows", quote="total = sum(values)", scenario="Large input wraps.")
    world.script(
        pair(
            implementer=[FIRST, work({"app.py": GUARDED}, F1="rebutted", F2="fixed")],
            reviewer=[review(wrong, BUG), rule(F1="withdraw", F2="confirm")],
        )
    )
    run = world.copair("build", "Simplify average", "--json", "--implementer", agent, "--check", "grep -q def app.py")
    assert run.code == 4
    assert run.json["state"] == "waiting"
    assert run.result["outcome"] == "converged"
    assert fates(run) == {"F1": "withdrawn", "F2": "fixed"}
    assert run.result["checks"][0]["passed"]
    roles = {role_of(request): request.agent for request in world.requests}
    assert roles == {"lead": other, "plan_reviewer": agent, "implementer": agent, "reviewer": other}
    second_review = turns_of(world, "reviewer")[1]
    assert "I say rebutted." in second_review.prompt
    assert "-2|" not in second_review.prompt
    assert turns_of(world, "reviewer")[0].prompt.strip() in second_review.text
    assert not world.git("status", "--short")
    assert world.copair("approve", run.job).code == 0
    assert world.path("app.py").read_text() == GUARDED
    assert not world.git("status", "--short")
    assert world.git("show", "--name-only", "--format=").split() == ["app.py"]
    trailers = world.git("log", "-1", "--format=%(trailers)").lower().splitlines()
    assert trailers[0].startswith(f"written-by: {agent}")
    assert trailers[1].startswith(f"reviewed-by: {other}")


def test_nobody_reviews_their_own_code_unless_solo(world):
    assert build(world, "--implementer", "codex", "--reviewer", "codex").code == 2
    world.uninstall("codex")
    assert "--solo" in build(world).error["message"]
    assert not world.requests
    world.script(pair([FIRST]))
    assert build(world, "--solo").result["independent"] is False
    assert turns_of(world, "implementer")[0].prompt not in turns_of(world, "reviewer")[0].text
    assert "not independent" in " ".join(world.copair("jobs", "show").out.split())


@pytest.mark.parametrize(("answer", "reviews"), [("fixed", 1), ("deferred", 1), ("rebutted", 2)])
def test_a_repeated_finding_and_no_change_is_a_stalemate(world, answer, reviews):
    world.script(pair([FIRST, work(F1=answer)], [review(BUG), rule(BUG, F1="insist")]))
    run = build(world)
    assert run.result["outcome"] == "stalemate"
    assert len(run.result["rounds"]) == 2
    assert fates(run) == {"F1": "open"}
    assert len(turns_of(world, "reviewer")) == reviews
    report = world.copair("jobs", "show").out
    assert f"I say {answer}." in report
    assert "average([]) raises." in report
    assert "--as-is" in world.copair("approve", run.job).err
    assert world.copair("approve", run.job, "--as-is").code == 0
    assert "stalemate" in world.git("log", "-1")


def test_a_withdrawn_finding_that_returns_reworded_and_lower_does_not_block(world):
    other = finding(title="Name is unclear to callers", quote="def average(values):", scenario="Imports break.")
    reworded = finding(
        title="Crash when nothing is passed", line_start=6, scenario="It raises, for an average of none."
    )
    world.script(
        pair(
            [FIRST, work(F2="rebutted"), work({"app.py": "\n\n\n" + BUGGY}, F1="fixed")],
            [review(other, BUG), rule(F1="insist", F2="withdraw"), rule(reworded, F1="confirm")],
        )
    )
    run = build(world)
    assert run.result["outcome"] == "converged"
    assert fates(run) == {"F1": "fixed", "F2": "withdrawn"}


def test_new_evidence_reopens_a_withdrawn_finding(world):
    again = finding(quote="return total // len(values)")
    other = finding(title="Name is unclear to callers", quote="def average(values):", scenario="Imports break.")
    world.script(
        pair(
            [FIRST, work(F2="rebutted"), work({"app.py": BUGGY.replace("/", "//")}, F1="fixed")],
            [review(other, BUG), rule(F1="insist", F2="withdraw"), rule(again, F1="confirm")],
        )
    )
    run = build(world, "--rounds", "3")
    assert run.result["outcome"] == "capped"
    assert fates(run) == {"F1": "fixed", "F2": "open"}


def test_another_fault_in_the_same_line_is_another_finding(world):
    minor = finding(title="Name could be clearer", severity="low", scenario="Readers stumble.")
    grave = finding(title="Float precision loses cents", severity="critical", scenario="Money goes missing.")
    rounds = [FIRST, work("echo >> app.py", F1="fixed"), work("echo >> app.py", F1="rebutted")]
    world.script(pair(rounds, [review(BUG), rule(minor, F1="insist"), rule(grave, F1="withdraw")]))
    run = build(world, "--rounds", "3")
    assert run.result["outcome"] == "capped"
    assert fates(run) == {"F1": "withdrawn", "F2": "open", "F3": "open"}


def test_silence_does_not_clear_a_finding_whose_code_is_still_there(world):
    world.script(pair([FIRST, work("echo >> app.py")], [review(BUG), rule()]))
    run = build(world)
    assert run.result["outcome"] == "stalemate"
    assert len(run.result["rounds"]) == 3
    assert fates(run) == {"F1": "open"}


def test_wiping_the_work_out_loses_no_round(world):
    world.script(pair([FIRST, work({"app.py": "BROKEN\n"}), work({"app.py": BEFORE})], [review(BUG)]))
    run = build(world, "--check", "grep -q average app.py")
    assert run.result["outcome"] == "flapping"
    assert run.result["offered_round"] == 1
    assert "+BROKEN" in world.copair("jobs", "show", "--round", "2").out


def test_fix_goes_on_while_a_check_fails(world):
    world.write("app.py", BUGGY)
    world.script(pair([work({"app.py": GUARDED})]))
    run = world.copair("build", "--fix", "--go", "--check", "grep max app.py", "--json")
    assert run.result["changed"] == ["app.py"]


def test_a_minor_point_starts_no_round_and_can_be_deferred(world):
    minor = [
        finding(title=title, severity="low", quote=quote, scenario=title)
        for title, quote in (("Slow", "def average"), ("Copies", "total = sum"))
    ]
    world.script(
        pair(
            [FIRST, work({"app.py": GUARDED}, F1="fixed", F2="deferred")],
            [review(BUG, minor[0]), rule(minor[1], F1="confirm")],
        )
    )
    run = build(world)
    assert run.result["outcome"] == "converged"
    assert fates(run) == {"F1": "fixed", "F2": "deferred", "F3": "open"}


def test_an_unverified_finding_starts_no_round(world):
    world.script(pair([FIRST], [review(finding(quote="invented()"))]))
    assert build(world).result["outcome"] == "inconclusive"
    assert len(turns_of(world, "implementer")) == 1


def test_a_capped_build_goes_on_only_when_given_more_rounds(world):
    world.script(pair([FIRST, work({"app.py": GUARDED}, F1="fixed")], [review(BUG), rule(F1="confirm")]))
    run = build(world, "--rounds", "1")
    assert run.result["outcome"] == "capped"
    assert world.jobs("resume", run.job).result["outcome"] == "capped"
    assert world.jobs("resume", run.job, "--rounds", "1").result["outcome"] == "converged"


def test_a_round_that_undoes_the_one_before_is_flapping(world):
    complaint = finding(title="Hides empty input", quote="max(len(values), 1)", scenario="Returns 0.", fix="Raise.")
    world.script(pair([FIRST, work({"app.py": GUARDED}, F1="fixed"), FIRST], [review(BUG), rule(complaint)]))
    assert build(world).result["outcome"] == "flapping"


def test_a_build_that_changes_no_file_ends_without_a_review(world):
    world.script(pair([work()]))
    assert build(world).result["outcome"] == "no_change"
    assert not turns_of(world, "reviewer")


def test_a_fix_that_breaks_a_check_is_not_offered(world):
    world.script(pair([FIRST, work({"app.py": "BROKEN\n"}, F1="fixed"), work()], [review(BUG)]))
    run = build(world, "--check", "grep -q average app.py")
    assert run.result["outcome"] == "checks_failing"
    assert run.result["offered_round"] == 1
    assert fates(run) == {"F1": "open"}
    assert world.copair("approve", run.job, "--as-is").code == 0
    assert world.path("app.py").read_text() == BUGGY


def test_a_failing_check_spends_no_review_whatever_the_implementer_says_or_edits(world):
    world.commit(
        {"copair.toml": "[checks]\ncommands = [\"grep -q 'if not' app.py || { echo GUARD_IS_$((1+1)); false; }\"]\n"}
    )
    assert "copair config trust" in build(world).error["message"]
    world.copair("config", "trust")
    world.script(pair([work({"app.py": BUGGY, "copair.toml": ""}), work()]))
    run = build(world, "--scope", "copair.toml")
    assert run.result["outcome"] == "checks_failing"
    assert not turns_of(world, "reviewer")
    assert "GUARD_IS_2" in turns_of(world, "implementer")[1].prompt
    world.write("copair.toml", '[checks]\ncommands = ["true"]\n')
    assert build(world).code == 2


def test_a_file_outside_the_scope_goes_back_without_a_review(world):
    world.script(pair([work({"app.py": GUARDED, "other.py": "x\n"}), work("rm other.py")]))
    run = build(world)
    assert [round_["out_of_scope"] for round_ in run.result["rounds"]] == [["other.py"], []]
    assert run.result["outcome"] == "converged"
    assert len(turns_of(world, "reviewer")) == 1
    world.jobs("cancel", run.job)
    world.script(pair([work({"other.py": "x\n"}), work()]))
    assert build(world).result["outcome"] == "out_of_scope"


def test_a_question_goes_to_the_lead_and_a_wider_scope_to_the_user(world):
    world.script(pair([work(question="Zero or None?"), work(wider_scope=["lib/"]), work({"lib/x.py": "x\n"})]))
    run = build(world)
    assert "lib/" in run.json["gate"]["question"]
    assert run.result["outcome"] is None
    assert "Zero or None?" in turns_of(world, "consulted")[0].prompt
    assert "LEAD_SAYS_SO" in turns_of(world, "implementer")[1].prompt
    result = world.copair("approve", run.job, "--json").result
    assert result["outcome"] == "converged"
    assert result["changed"] == ["lib/x.py"]
    assert len(result["rounds"]) == 1


def test_a_rewrite_is_flagged_live_and_at_the_gate(world):
    long = BUGGY + "".join(f"a{i} = {i}\n" for i in range(20))
    world.script(
        pair([work({"app.py": long}), work({"app.py": GUARDED}, F1="fixed")], [review(BUG), rule(F1="confirm")])
    )
    run = build(world)
    assert "rewrote over half" in run.err
    assert "Round 2 rewrote" in run.result["notices"][0]


def test_a_usage_limit_uses_up_no_round_and_the_job_keeps_its_roles(world):
    script = pair([FIRST, work({"app.py": GUARDED}, F1="fixed")], [review(BUG), rule(F1="confirm")])
    limit = usage_limit(world, "claude", int(time.time()) + 600)

    def limited_in_the_second_round(request):
        if role_of(request) == "implementer" and "findings" in blocks_in(request.prompt):
            return limit
        return script(request)

    world.script(limited_in_the_second_round)
    run = build(world, "--rounds", "2")
    assert run.code == 4
    assert run.json["state"] == "limited"
    assert run.json["handoff"]["findings"][0]["id"] == "F1"
    note = " ".join(world.copair("jobs", "show").out.split())
    for part in ("Simplify average", "implementer Claude Code", "jobs resume", "Division by zero"):
        assert part in note
    world.script(script)
    assert world.jobs("resume", run.job, COPAIR_ROLES_IMPLEMENTER="codex").result["outcome"] == "converged"
    assert turns_of(world, "implementer")[0].agent == "claude"


def test_the_budget_is_for_the_whole_job(world):
    world.script(pair([FIRST], [review(BUG)]))
    assert build(world, "--budget-tokens", "3000").error["kind"] == "budget"
    assert len(turns_of(world, "implementer")) == 1


def test_the_same_request_names_its_unfinished_job(world):
    world.script(pair([FIRST]))
    first, second = build(world), build(world)
    assert second.code == 4
    assert second.job == first.job
    assert len(world.jobs("list").json) == 1


def test_fix_starts_by_reviewing_the_users_change(world):
    world.write("app.py", BUGGY)
    world.script(pair([work({"app.py": GUARDED}, F1="fixed")], [review(BUG), rule(F1="confirm")]))
    run = world.copair("build", "--fix", "--json")
    assert role_of(world.requests[0]) == "reviewer"
    assert run.result["outcome"] == "converged"
    assert world.copair("approve", run.job, "--json").result["commit"] is None
    assert world.path("app.py").read_text() == GUARDED
    assert world.git("show", "HEAD:app.py") == BEFORE.strip()
    world.script(pair())
    assert world.copair("build", "--fix").code == 0
    assert not turns_of(world, "implementer")
