"""`copair roast` on the real CLIs, with pages and jev on loopback."""

import json
from pathlib import Path

import pytest

from copair.testing import Reply, Say, Searching
from tests.workflows.roast.helpers import conclusion, framing
from tests.world import finding

NUMBERS = {
    "noul": {"noul": 0.97},
    "choice": {"choice": "queue", "confidence": 0.6, "probabilities": {"cache": 0.2, "queue": 0.8}},
    "score": {
        "score": 0.7,
        "confidence": 0.4,
        "legend": {"0": "mild", "1": "grave"},
        "probabilities": {"0": 0.3, "1": 0.7},
    },
}


@pytest.fixture
def roast(world, site):
    world.env |= site.environment(jev=True)
    site.judge = lambda _, question: {"type": question["type"], **NUMBERS[question["type"]]}
    plan = world.write("~/le plan é.md", "Déjà vu.\r\nDrop the guard.\r\n".encode("utf-16"))
    return lambda *args: world.copair("roast", plan, "--ask", "Make it  shorter", "--json", *args)


def test_a_roast_keeps_facts_numbers_and_interpretation_apart_and_ends_with_fates(world, site, roast, agent):
    in_plan = finding(title="The plan drops a needed guard", file="under-roast/1-le plan é.md", quote="Drop the guard")
    world.script(framing(), conclusion(finding(), in_plan))
    run = roast("--agent", agent)
    assert (run.code, run.result["facts"][0]["line"], len(run.result["jev"]["answers"])) == (3, 3, 3)
    facts = ["It divides by the count."]
    assert [one["state"] for one in site.asked] == [
        {"request": "Make it  shorter", "argument": "The guard is not needed.", "facts": facts}
    ]
    assert "| Déjà vu.\n" in world.requests[0].prompt
    assert "0.97" in world.requests[1].prompt
    assert "0.97 chance of yes" in world.copair("jobs", "show").out
    assert world.copair("roast", "--dismiss", f"{run.job}/F2", "--reason", "NOT_SO").code == 0
    world.todo("init")
    assert len(world.todo("add", "--from-job", run.job).json) == 1
    sections = Path(run.result["record"]).read_text().split("\n## ")
    assert "0.97" in sections[3]
    assert "not whether it is correct" in sections[3]
    assert "MY_READING" in sections[4]
    assert sections[-1].endswith("- F1: filed as MY-001\n- F2: dismissed: NOT_SO\n")


def test_a_high_number_alone_blocks_nothing_and_each_mode_has_its_thread(world, roast):
    world.todo("init")
    world.todo("add", "THE_TASK")
    assert "is empty" in roast(world.write("empty.md", "\n")).err
    for args in ([], ["--task", "MY-001"], []):
        world.script(framing(), conclusion())
        assert roast(*args).code == 0
        assert ("THE_TASK" in world.sent) == bool(args)
    assert "MY_READING" in world.requests[0].text


@pytest.mark.parametrize(
    ("bad", "fixed"),
    [
        ("It runs `x = f(y)` first.", True),
        ("See return total / len(values) there.", False),
        pytest.param("word " * 20_000, True, id="shortened"),
        pytest.param("word " * 20_000, False, id="still too long"),
    ],
)
def test_code_or_too_much_goes_back_once_and_never_reaches_jev(world, site, roast, bad, fixed):
    world.script(framing(bad), framing() if fixed else framing(bad), conclusion())
    run = roast()
    assert run.code == 0
    assert len(world.requests) == 3
    assert len(site.asked) == fixed
    assert bad not in json.dumps(site.asked)
    assert (run.result["jev"]["problem"] is None) == fixed


def test_shares_that_do_not_add_up_are_impossible_and_the_record_says_what_it_lacked(world, site, roast):
    shares = {"choice": {"probabilities": {"cache": 0.9, "queue": 0.9}}}
    site.judge = lambda _, one: {"type": one["type"], **NUMBERS[one["type"]], **shares.get(one["type"], {})}
    world.script(Say("From memory."), framing(), conclusion())
    result = world.copair("roast", "--mode", "task", "--web", "--ask", "Done?", "--json").result
    assert [one["question"]["kind"] for one in result["jev"]["answers"]] == ["yes_no", "score"]
    record = Path(result["record"]).read_text()
    assert "The search failed" in record
    assert "No file or task was given" in record


def test_an_unverified_fact_and_an_impossible_answer_are_left_out(world, site, roast):
    site.judge = lambda _, question: {"type": question["type"], **NUMBERS[question["type"]], "choice": "never offered"}
    world.script(framing(quote="invented"), framing(quote="invented"), conclusion())
    run = roast()
    assert site.asked[0]["state"]["facts"] == []
    assert len(run.result["jev"]["answers"]) == 2


def test_a_question_is_searched_first_and_needs_no_jev(world, site):
    site.pages["/"] = "It works well."
    claims = [
        {"claim": claim, "url": site.url, "quote": quote}
        for claim, quote in (("REAL", "works well"), ("MADE_UP", "fails"))
    ]
    world.script(Searching(Reply({"claims": claims})), framing(), conclusion())
    run = world.copair("roast", "--ask", "Does it work?", "--json")
    assert run.code == 0
    assert "no key" in run.result["jev"]["problem"]
    assert not site.asked
    assert world.requests[0].effort == "high"
    assert "REAL" in world.requests[1].prompt
    assert "MADE_UP" not in world.requests[1].prompt
