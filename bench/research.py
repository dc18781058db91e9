"""Searches run side by side, and a page is fetched once."""

import time

from bench.measure import Figure
from tests.sites import new_site
from tests.web.helpers import cite
from tests.workflows.research.helpers import researcher
from tests.world import new_world

SEARCH_SECONDS = 2


def research_round():
    spans = []

    def search(_):
        started = time.perf_counter()
        time.sleep(SEARCH_SECONDS)
        spans.extend((started, time.perf_counter()))

    with new_world() as world, new_site() as site:
        world.env |= site.environment()
        world.script(researcher(site, search))
        assert world.copair("research", "Does it work?", "--go").code == 0
        took, total = max(spans) - min(spans), SEARCH_SECONDS * len(spans) / 2
        yield Figure(
            "a standard round / the sum of its searches", took / total, 0.5, f"{took:.1f} s against {total:g} s"
        )
        site.pages = {f"/{page}": "one two three four five" for page in range(20)}
        site.fetched.clear()
        assert (
            cite(world, *((site.url + path, word) for path, text in site.pages.items() for word in text.split())).code
            == 0
        )
        yield Figure("requests for 100 citations on 20 pages", len(site.fetched), 20, "")


BENCHMARKS = (research_round,)
