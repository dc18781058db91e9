"""The optional judge of citations."""

import time

from tests.sites import JEV_KEY
from tests.web.helpers import cite, verdicts


def test_jev_judges_only_quotes_that_are_there(world, site):
    site.pages["/"] = "Before it. The quote. After it."
    answers = {"0.65": 0.65, "0.5": 0.5, "0.35": 0.35, "impossible": 7}
    site.judge = lambda state, _: (
        {"type": "noul", "noul": answers[state["claim"]]} if state["claim"] in answers else None
    )
    key_file = world.write("~/key", f"{JEV_KEY}\r\n".encode("utf-16"))
    citations = [
        *((site.url, "The quote", claim) for claim in (*answers, "missing")),
        (site.url, "Other words", "0.65"),
    ]
    run = cite(world, *citations, COPAIR_JEV_KEY_FILE=str(key_file), TYPESAFE_API_KEY="the other one")
    assert verdicts(run) == ["supported", "unclear", "not_supported", "found", "found", "quote_not_found"]
    assert {(one["authorization"], one["state"]["context"]) for one in site.asked} == {
        (f"Bearer {JEV_KEY}", site.pages["/"])
    }


def test_a_judge_that_is_down_or_off_changes_only_the_reason(world, site):
    site.pages["/"], site.judge = "words", lambda *_: "down"
    key_file = str(world.write("~/key", JEV_KEY))
    for env, reason in (({}, "bad day"), ({"COPAIR_JEV": "No"}, "switched off")):
        run = cite(world, (site.url, "words"), COPAIR_JEV_KEY_FILE=key_file, **env)
        assert (run.code, verdicts(run)) == (0, ["found"])
        assert reason in run.result["citations"][0]["reason"]
    assert not any(JEV_KEY.encode() in path.read_bytes() for path in world.home.glob("state/**/*.*") if path.is_file())


def test_one_failure_of_the_judge_does_not_wave_the_rest_through(world, site):
    def judge(state, _):
        if state["claim"] == "odd":
            return {"type": "noul", "noul": "malformed"}
        time.sleep(0.3)
        return {"type": "noul", "noul": 0.1}

    site.pages["/"], site.judge = "words", judge
    run = cite(world, (site.url, "words", "odd"), *[(site.url, "words")] * 16, **site.environment(jev=True))
    assert verdicts(run) == ["found", *["not_supported"] * 16]


def test_a_bad_key_file_neither_leaks_nor_ends_the_job(world, site):
    site.pages["/"] = "words"
    for file in (str(world.write("~/key", f"{JEV_KEY}\n# my key\n")), "~no-such-user/key", "/dev/zero"):
        run = cite(world, (site.url, "words"), COPAIR_JEV_KEY_FILE=file)
        assert (run.code, verdicts(run)) == (0, ["found"])
        assert JEV_KEY not in run.out
