"""Research whose report cites a page that has its quote, one that lacks it and one that is gone."""

from pathlib import Path

from tests.chaos.scenarios.shared import AGENTS, approve_or_try_again
from tests.sites import new_site
from tests.workflows.research.helpers import researcher

VERDICTS = {"/good": "supported", "/bad": "quote_not_found", "/404": "unreachable"}


def research(world, user, dice, saboteur):
    def never_passes(run):
        assert run.code != 0, f"a false pass: {run.out}"

    with new_site() as site:
        world.env |= site.environment(jev=True)
        world.script(researcher(site, cited=list(VERDICTS)))
        site.pages["/bad"] = "It works badly."
        with saboteur.striking_or_passing():
            job = user.start("research", "Does it work?", "--depth", "quick", "--agent", dice.choice(AGENTS))
            result = user.settle(job, approve_or_try_again, never_passes).result
            was_harmed = user.may_help
    verdicts = {one["url"].removeprefix(site.url): one["verdict"] for one in result["citations"]}
    holding = {page for page, verdict in verdicts.items() if verdict in ("supported", "found")}
    assert holding <= {"/good"}, f"a false pass: {verdicts}"
    assert Path(result["markdown_file"]).read_text(), "the report was lost"
    assert "</html>" in Path(result["html_file"]).read_text(), "the report was lost"
    if not was_harmed:  # a damaged stream can cost a search or a citation
        assert verdicts == VERDICTS
        assert not result["notices"], f"a passing fault cost a search: {result['notices']}"
