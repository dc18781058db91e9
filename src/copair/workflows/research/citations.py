"""A claim that "the source says so" is checked by fetching the page and finding the quote."""

from collections import defaultdict
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Exit
from copair.base.secrets import mask
from copair.config.model import WebSettings
from copair.jobs.job import Job
from copair.web import jev
from copair.web.reader import PageQuotes, read_page

SUPPORTED_FROM = 0.65
NOT_SUPPORTED_UP_TO = 0.35
AT_ONCE = 8
MOST_FAILURES_OF_THE_JUDGE = 3
QUESTION = jev.Question("yes_no", "Read in its context, does the quote support the claim?")

Verdict = Literal["supported", "found", "unclear", "not_supported", "quote_not_found", "unreachable"]
Text = Annotated[str, Meta(max_length=10_000)]


class Citation(Struct, frozen=True):
    claim: Text
    url: Text
    quote: Text


class Checked(Struct, frozen=True):
    claim: str
    url: str
    quote: str
    verdict: Verdict
    reason: str
    support: float | None = None
    """jev's chance of yes."""
    from_search: bool | None = None

    @property
    def holds(self) -> bool:
        return self.verdict in ("supported", "found")


def check_citations(job: Job, step: str, citations: list[Citation], settings: WebSettings) -> list[Checked]:
    """Each page is fetched once, however often it is cited."""
    quotes: dict[str, list[str]] = defaultdict(list)
    for citation in citations:
        quotes[_page(citation.url)].append(citation.quote)

    def read(url: str) -> PageQuotes:
        def fetch(_: object) -> PageQuotes:
            job.report(step, f"reading {url}")
            reading = read_page(url, quotes[url], settings)
            return PageQuotes(
                [context and mask(context) for context in reading.contexts], reading.problem and mask(reading.problem)
            )

        return job.step(f"{step}/page-{records.digest(url)[:16]}", PageQuotes, fetch, quotes[url])

    readings = dict(zip(quotes, job.all(read, list(quotes), AT_ONCE), strict=True))
    failures: list[str] = []

    def judge(index: int) -> Checked:
        citation = citations[index]
        reading, asked = readings[page := _page(citation.url)], quotes[page]
        context = None if reading.problem else reading.contexts[asked.index(citation.quote)]
        return job.step(
            f"{step}/citation-{index + 1}", Checked, lambda _: _judged(citation, reading, context, failures), citation
        )

    return job.all(judge, range(len(citations)), AT_ONCE)


def exit_code(checked: list[Checked]) -> Exit:
    verdicts = {one.verdict for one in checked}
    if verdicts & {"quote_not_found", "not_supported"}:
        return Exit.CHANGES_NEEDED
    return Exit.INCONCLUSIVE if verdicts & {"unreachable", "unclear"} else Exit.DONE


def _page(url: str) -> str:
    return url.strip().partition("#")[0]


def _judged(citation: Citation, reading: PageQuotes, context: str | None, failures: list[str]) -> Checked:
    """`failures` is shared, so that a judge that is down is not waited for once a citation."""
    checked = Checked(citation.claim, citation.url, citation.quote, "unreachable", reading.problem or "")
    if reading.problem:
        return checked
    if context is None:
        return replace(checked, verdict="quote_not_found", reason="the page does not have these words")
    state: dict[str, object] = {"claim": citation.claim, "quote": citation.quote, "context": context}
    given_up = failures[MOST_FAILURES_OF_THE_JUDGE - 1 :]
    judgement = jev.Judgement(problem=given_up[0]) if given_up else jev.ask(state, [QUESTION])
    if not judgement.answers or (yes := judgement.answers[0].yes) is None:
        if judgement.model is None and jev.fits(state, [QUESTION]):
            failures.append(judgement.problem or "")
        return replace(
            checked, verdict="found", reason=f"the quote is there; jev did not judge, because {judgement.problem}"
        )
    failures.clear()
    verdict: Verdict = (
        "supported" if yes >= SUPPORTED_FROM else "not_supported" if yes <= NOT_SUPPORTED_UP_TO else "unclear"
    )
    reason = f"the quote is there; {judgement.model} puts the chance that it supports the claim at {yes:.2f}"
    return replace(checked, verdict=verdict, reason=reason, support=yes)
