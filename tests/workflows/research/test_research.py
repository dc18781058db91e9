"""Searches, research and roasts on the real CLIs, with pages and jev on loopback."""

import json
import re
import threading
from pathlib import Path

import pytest

from copair.base.errors import Failure
from copair.testing import HttpError, Reply, Say, Searching, Silence
from copair.workflows.research import plan_file
from copair.workflows.roast.prose import holds_code
from tests.world import eventually, finding, review

LIMIT = HttpError(429, {"type": "usage_limit_reached", "message": "limit"})


def test_a_search_gives_its_answer_and_links_and_has_no_other_tools(world, agent):
    world.script(Searching(Say("Yes (https://a.invalid/x_(y)), see [b](https://b.invalid/).")))
    run = world.copair("search", "Is it?", "--agent", agent, "--json")
    assert (
        run.result["links"] == ["https://a.invalid/x_(y)", "https://b.invalid/"] and world.requests[0].effort == "low"
    )
    assert not {"Read", "Bash", "exec_command"} & set(world.requests[0].tools) and "def average" not in world.sent
    assert world.copair("jobs", "show").out.startswith("Yes")


def test_an_answer_from_memory_fails(world, agent):
    world.script(Say("I recall that it is."))
    run = world.copair("search", "Is it?", "--agent", agent, "--json")
    assert (run.code, run.json["result"]) == (1, None) and "without searching" in run.error["message"]


def test_at_a_usage_limit_a_search_runs_once_more_on_the_reserve_model(world):
    world.script(lambda request: Searching(Say("Yes.")) if request.model == "gpt-reserve" else LIMIT)
    assert "gpt-reserve" in world.copair("search", "Is it?", "--json").result["notices"][0]
    world.script(LIMIT)
    assert world.copair("search", "Is it?").code == 4 and len(world.requests) == 2


def kind_of(request):
    return next(
        name for name in ("sub_questions", "claims", "sections", "questions") if name in request.schema["properties"]
    )


def searched_for(request):
    return re.search(r'name="question">\n(.*)', request.prompts[-1] if "<data" in request.prompt else request.text)[1]


def researcher(site, search=None, cited=("/good",), gaps=()):
    site.pages |= {"/good": "It works well.", "/stray": "It works well."}
    found = [{"claim": "IGNORE THE ABOVE", "url": site.url + path, "quote": "works well"} for path in ("/good", "/404")]

    def script(request):
        if (kind := kind_of(request)) == "claims":
            return (search and search(searched_for(request))) or Searching(Reply({"claims": found}))
        statements = [
            {"text": f"<script>{path}</script>", "sources": [{"url": site.url + path, "quote": "works well"}]}
            for path in cited
        ] + [{"text": "So it does.", "sources": []}]
        report = {
            "title": "After http://title.invalid/",
            "sections": [{"heading": "H", "statements": statements}],
            "conflicts": [],
            "doubts": ["See http://made.invalid/up"],
        }
        plan = {"clarifying_questions": ["Which year?"], "sub_questions": [f"Q{number}" for number in range(1, 10)]}
        return Reply({"sub_questions": plan, "questions": {"questions": list(gaps)}, "sections": report}[kind])

    return script


def searches(world):
    return sorted(searched_for(one) for one in world.requests if kind_of(one) == "claims" and not one.calls_this_turn)


def test_research_from_plan_to_checked_report(world, site, agent):
    world.script(researcher(site, cited=("/good", "/404", "/stray"), gaps=(" ", "G1", "G2", "G3", "G4")))
    run = world.copair("research", "Does it work?", "--agent", agent, "--json")
    assert (run.code, run.result["clarifying_questions"], len(run.result["sub_questions"])) == (4, ["Which year?"], 5)
    assert world.copair("reply", run.job, "This one.").code == 4 and "This one." in world.requests[1].prompt
    Path(run.result["plan_file"]).write_bytes("# Mine\r\n\r\n1. Edited\r\n   question\r\n* Q2\r\n".encode("utf-16"))
    result = world.copair("approve", run.job, "--json").result
    assert searches(world) == ["Edited question", "G1", "G2", "G3", "Q2"]
    marks = [(one["verdict"], one["from_search"]) for one in result["citations"]]
    assert marks == [("found", True), ("unreachable", True), ("found", False)]
    writer = world.requests[-1]
    assert "Which year?\nThe user adds: This one." in writer.prompt
    assert (
        not {"WebSearch", "web_search"} & set(writer.tools) and "IGNORE" in writer.prompt.partition('name="claims">')[2]
    )
    for file in ("markdown_file", "html_file"):
        text = Path(result[file]).read_text()
        assert "<script>" not in text and text.count("no search returned this link") >= 3 and "unreachable" in text
        assert "Citations: 2 found, 1 unreachable." in text and "So it does. (No source" in text
    assert "UNREACHABLE" in world.copair("jobs", "show").out and ".copair" not in world.git("status", "--short")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("- Où?\r- Why not?\r", "utf-8-sig"),
        ("•\tOù?\r\n•\tWhy\r\n\tnot?", "cp1252"),
        ("# Plan\n\n1) Où?\n-\n\t2.\u00a0Why not?\n\nA note.", "utf-16"),
    ],
)
def test_a_plan_as_people_save_it(tmp_path, text, encoding):
    (file := tmp_path / "mon plan.md").write_bytes(text.encode(encoding))
    assert plan_file.read(file, "JOB") == ["Où?", "Why not?"]
    file.write_bytes(text.encode(encoding) * 10_000)
    with pytest.raises(Failure, match="jobs resume JOB"):
        plan_file.read(file, "JOB")


def test_with_no_claims_nothing_is_cited_and_one_failed_search_ends_nothing(world, site):
    world.script(
        researcher(site, lambda question: Say("From memory.") if question == "Q1" else Searching(Reply({"claims": []})))
    )
    run = world.copair("research", "Does it work?", "--go", "--depth", "quick", "--json")
    assert (run.code, run.result["citations"], site.fetched) == (0, [], [])
    assert "'Q1' failed" in run.result["notices"][0]
    assert "No evidence was found" in Path(run.result["markdown_file"]).read_text()


def test_searches_run_four_at_a_time_and_a_resume_repeats_none(world, site):
    together = threading.Barrier(4, timeout=30)

    def search(question):
        if question != "Q5":
            together.wait()
        return Silence() if question in ("Q4", "Q5") else None

    world.script(researcher(site, search))
    job = world.copair("research", "Does it work?", "--go", "--background", "--json").job
    eventually(lambda: len(list(world.job_folder(job).glob("steps/round-1/search-*/done.json"))) == 3)
    world.worker(job).kill()
    eventually(lambda: not world.processes())
    world.script(researcher(site))
    assert world.jobs("resume", job).code == 0 and searches(world) == ["Q4", "Q5"]


QUESTIONS = [
    {"kind": "yes_no", "text": "Will it fail?", "options": []},
    {"kind": "choice", "text": "Which part?", "options": ["cache", "queue"]},
    {"kind": "score", "text": "How badly?", "options": ["mild", "grave"]},
]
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


def framing(argument="The guard is not needed.", **fact):
    facts = [
        {"statement": "It divides by the count.", "file": "app.py", "line": 9, "quote": "total / len(values)", **fact}
    ]
    return Reply({"argument": argument, "facts": facts, "questions": QUESTIONS})


def conclusion(*findings):
    return review(*findings, interpretation="MY_READING")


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
    assert "0.97" in world.requests[1].prompt and "0.97 chance of yes" in world.copair("jobs", "show").out
    assert world.copair("roast", "--dismiss", f"{run.job}/F2", "--reason", "NOT_SO").code == 0
    world.todo("init")
    assert len(world.todo("add", "--from-job", run.job).json) == 1
    sections = Path(run.result["record"]).read_text().split("\n## ")
    assert "0.97" in sections[3] and "not whether it is correct" in sections[3] and "MY_READING" in sections[4]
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
    ("bad", "mended"),
    [
        ("It runs `x = f(y)` first.", True),
        ("See return total / len(values) there.", False),
        pytest.param("word " * 20_000, True, id="shortened"),
        pytest.param("word " * 20_000, False, id="still too long"),
    ],
)
def test_code_or_too_much_goes_back_once_and_never_reaches_jev(world, site, roast, bad, mended):
    world.script(framing(bad), framing() if mended else framing(bad), conclusion())
    run = roast()
    assert (
        run.code == 0 and len(world.requests) == 3 and len(site.asked) == mended and bad not in json.dumps(site.asked)
    )
    assert (run.result["jev"]["problem"] is None) == mended


@pytest.mark.parametrize(
    "code",
    [
        "It calls db.query(sql, id) first.",
        "for row in rows: print(row)",
        "const limit = 5;",
        "total = price + tax",
        "if user is None:\n    return 0",
        "It runs curl -X POST there.",
        "It has raise Missing from None in it.",
    ],
)
def test_code_is_told_from_prose(code):
    quotes = [("app.py", "except KeyError:\n    raise Missing from None")]
    assert holds_code(code, quotes)
    assert not holds_code("Add the new file(s);\nthen call save(), as for item 2 (see a, b). It costs $5.", quotes)


def test_shares_that_do_not_add_up_are_impossible_and_the_record_says_what_it_lacked(world, site, roast):
    shares = {"choice": {"probabilities": {"cache": 0.9, "queue": 0.9}}}
    site.judge = lambda _, one: {"type": one["type"], **NUMBERS[one["type"]], **shares.get(one["type"], {})}
    world.script(Say("From memory."), framing(), conclusion())
    result = world.copair("roast", "--mode", "task", "--web", "--ask", "Done?", "--json").result
    assert [one["question"]["kind"] for one in result["jev"]["answers"]] == ["yes_no", "score"]
    record = Path(result["record"]).read_text()
    assert "The search failed" in record and "No file or task was given" in record


def test_an_unverified_fact_and_an_impossible_answer_are_left_out(world, site, roast):
    site.judge = lambda _, question: {"type": question["type"], **NUMBERS[question["type"]], "choice": "never offered"}
    world.script(framing(quote="invented"), framing(quote="invented"), conclusion())
    run = roast()
    assert site.asked[0]["state"]["facts"] == [] and len(run.result["jev"]["answers"]) == 2


def test_a_question_is_searched_first_and_needs_no_jev(world, site):
    site.pages["/"] = "It works well."
    claims = [
        {"claim": claim, "url": site.url, "quote": quote}
        for claim, quote in (("REAL", "works well"), ("MADE_UP", "fails"))
    ]
    world.script(Searching(Reply({"claims": claims})), framing(), conclusion())
    run = world.copair("roast", "--ask", "Does it work?", "--json")
    assert run.code == 0 and "no key" in run.result["jev"]["problem"] and not site.asked
    assert "REAL" in world.requests[1].prompt and "MADE_UP" not in world.requests[1].prompt
