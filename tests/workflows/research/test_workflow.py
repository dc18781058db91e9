"""`copair research` on the real CLIs, with pages on loopback."""

import threading
from pathlib import Path

from copair.testing import Reply, Say, Searching, Silence
from tests.workflows.research.helpers import kind_of, researcher, searches
from tests.world import eventually


def test_research_follows_the_edited_plan_and_checks_each_citation(world, site, agent):
    world.script(researcher(site, cited=("/good", "/404", "/stray"), gaps=(" ", "G1", "G2", "G3", "G4")))
    run = world.copair("research", "Does it work?", "--agent", agent, "--json")
    assert (run.code, run.result["clarifying_questions"], len(run.result["sub_questions"])) == (4, ["Which year?"], 5)
    assert world.copair("reply", run.job, "This one.").code == 4
    assert "This one." in world.requests[1].prompt
    Path(run.result["plan_file"]).write_bytes("# Mine\r\n\r\n1. Edited\r\n   question\r\n* Q2\r\n".encode("utf-16"))
    result = world.copair("approve", run.job, "--json").result
    assert searches(world) == ["Edited question", "G1", "G2", "G3", "Q2"]
    assert {one.effort for one in world.requests if kind_of(one) == "claims"} == {"high"}
    marks = [(one["verdict"], one["from_search"]) for one in result["citations"]]
    assert marks == [("found", True), ("unreachable", True), ("found", False)]
    writer = world.requests[-1]
    assert "Which year?\nThe user adds: This one." in writer.prompt
    assert not {"WebSearch", "web_search"} & set(writer.tools)
    assert "IGNORE" in writer.prompt.partition('name="claims">')[2]
    for file in ("markdown_file", "html_file"):
        text = Path(result[file]).read_text()
        assert "<script>" not in text
        assert text.count("no search returned this link") >= 3
        assert "unreachable" in text
        assert "Citations: 2 found, 1 unreachable." in text
        assert "So it does. (No source" in text
    assert "UNREACHABLE" in world.copair("jobs", "show").out
    assert ".copair" not in world.git("status", "--short")


def test_with_no_claims_nothing_is_cited_and_one_failed_search_ends_nothing(world, site):
    world.script(
        researcher(site, lambda question: Say("From memory.") if question == "Q1" else Searching(Reply({"claims": []})))
    )
    run = world.copair("research", "Does it work?", "--go", "--depth", "quick", "--json")
    assert (run.code, run.result["citations"], site.fetched) == (5, [], [])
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
    assert world.jobs("resume", job).code == 0
    assert searches(world) == ["Q4", "Q5"]


def test_research_exits_3_if_a_cited_quote_is_not_on_its_page(world, site):
    world.script(researcher(site))
    site.pages["/good"] = "It works badly."
    assert world.copair("research", "Does it work?", "--go", "--depth", "quick").code == 3
