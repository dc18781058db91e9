"""`copair search` on the real CLIs."""

import pytest

from copair.testing import Call, HttpError, Say, Searching

LIMIT = HttpError(429, {"type": "usage_limit_reached", "message": "limit"})


@pytest.mark.fence
def test_a_search_gives_its_answer_and_links_and_has_no_other_tools(world, agent):
    world.script(Searching(Say("Yes (https://a.invalid/x_(y)), see [b](https://b.invalid/).")))
    run = world.copair("search", "Is it?", "--agent", agent, "--json")
    assert run.result["links"] == ["https://a.invalid/x_(y)", "https://b.invalid/"]
    assert world.requests[0].effort == "low"
    assert not {"Read", "Bash", "exec_command"} & set(world.requests[0].tools)
    assert "def average" not in world.sent
    assert world.copair("jobs", "show").out.startswith("Yes")


def test_an_answer_from_memory_fails(world, agent):
    world.script(Say("I recall that it is."))
    run = world.copair("search", "Is it?", "--agent", agent, "--json")
    assert (run.code, run.json["result"]) == (1, None)
    assert "without searching" in run.error["message"]


def test_at_a_usage_limit_a_search_runs_once_more_on_the_reserve_model(world):
    world.script(lambda request: Searching(Say("Yes.")) if request.model == "gpt-reserve" else LIMIT)
    assert "gpt-reserve" in world.copair("search", "Is it?", "--json").result["notices"][0]
    world.script(LIMIT)
    assert world.copair("search", "Is it?").code == 4
    assert len(world.requests) == 2


@pytest.mark.parametrize(("works", "code"), [(True, 0), (False, 1)])
@pytest.mark.fence
def test_a_search_counts_only_if_a_request_succeeded(world, agent, works, code):
    world.model.search_works = works
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write("supports_standalone_web_search = true\n")
    if agent == "codex":
        world.script(Call("web__run", {"search_query": [{"q": "it"}]}), Say("Yes."))
    else:
        world.script(Searching(Say("Yes.")))
    assert world.copair("search", "Is it?", "--agent", agent).code == code
