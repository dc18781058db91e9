"""Checks citations: fetches each page, looks for the quote, and asks jev whether it supports the claim."""

from collections import defaultdict
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Exit
from copair.base.secrets import mask
from copair.config.model import WebSettings
from copair.jobs.job import Job
from copair.web import ellipses, jev
from copair.web.reader import PageQuotes, read_page

SUPPORTED_FROM = 0.65
NOT_SUPPORTED_UP_TO = 0.35
AT_ONCE = 8
MAX_JUDGE_FAILURES = 3
QUESTION = jev.Question("yes_no", "Read in its context, does the quote support the claim?")

CitationVerdict = Literal["supported", "found", "unclear", "not_supported", "quote_not_found", "unreachable"]
BoundedText = Annotated[str, Meta(max_length=10_000)]


class Citation(Struct, frozen=True):
    claim: BoundedText
    url: BoundedText
    quote: BoundedText


class CheckedCitation(Struct, frozen=True):
    claim: str
    url: str
    quote: str
    verdict: CitationVerdict
    reason: str
    support: float | None = None
    """jev's chance of yes."""
    from_search: bool | None = None
    skipped: list[str] = []
    """What the page has in place of each ellipsis in the quote."""

    @property
    def holds(self) -> bool:
        return self.verdict in ("supported", "found")


def check_citations(job: Job, step: str, citations: list[Citation], *, settings: WebSettings) -> list[CheckedCitation]:
    """Return a verdict on each citation. A page is fetched once, however often it is cited."""
    quotes_by_page: dict[str, list[str]] = defaultdict(list)
    for citation in citations:
        quotes_by_page[_page_of(citation)].append(citation.quote)

    def read(url: str) -> PageQuotes:
        quotes = quotes_by_page[url]

        def fetch(_: object) -> PageQuotes:
            job.report(step, f"reading {url}")
            return _masked(read_page(url, quotes, settings))

        return job.step(f"{step}/page-{records.digest(url)[:16]}", PageQuotes, fetch, inputs=quotes)

    urls = list(quotes_by_page)
    pages = dict(zip(urls, job.all(read, urls, AT_ONCE), strict=True))
    judge = _CitationJudge()

    def check(index: int) -> CheckedCitation:
        citation = citations[index]
        url = _page_of(citation)

        def give_verdict(_: object) -> CheckedCitation:
            page = pages[url]
            if page.problem:
                return _with_verdict(citation, "unreachable", page.problem)
            context = page.contexts[quotes_by_page[url].index(citation.quote)]
            if context is None:
                return _with_verdict(citation, "quote_not_found", "the page does not have these words")
            skipped = page.skipped.get(citation.quote, [])
            if negation := ellipses.hidden_negation(skipped):
                checked = _with_verdict(citation, "quote_not_found", f"an ellipsis hides the word {negation!r}")
            else:
                checked = judge.weigh(citation, context)
            return replace(checked, skipped=skipped)

        return job.step(f"{step}/citation-{index + 1}", CheckedCitation, give_verdict, inputs=citation)

    return job.all(check, range(len(citations)), AT_ONCE)


def exit_code(citations: list[CheckedCitation]) -> Exit:
    verdicts = {citation.verdict for citation in citations}
    if verdicts & {"quote_not_found", "not_supported"}:
        return Exit.CHANGES_NEEDED
    if verdicts & {"unreachable", "unclear"}:
        return Exit.INCONCLUSIVE
    return Exit.DONE


class _CitationJudge:
    """Asks jev about quotes that were found. If it is down, it is not waited for again for every citation."""

    def __init__(self) -> None:
        self._failures_in_a_row: list[jev.Judgement] = []

    def weigh(self, citation: Citation, context: str) -> CheckedCitation:
        judgement = self._ask({"claim": citation.claim, "quote": citation.quote, "context": context})
        support = judgement.answers[0].yes if judgement.answers else None
        if support is None:
            return _with_verdict(
                citation, "found", f"the quote is there; jev did not judge, because {judgement.problem}"
            )
        self._failures_in_a_row = []
        reason = f"the quote is there; {judgement.model} puts the chance that it supports the claim at {support:.2f}"
        return replace(_with_verdict(citation, _verdict_for(support), reason), support=support)

    def _ask(self, state: dict[str, object]) -> jev.Judgement:
        failures = self._failures_in_a_row
        if len(failures) >= MAX_JUDGE_FAILURES:
            return failures[-1]
        judgement = jev.ask(state, [QUESTION])
        is_down = not judgement.answers and judgement.model is None and jev.fits(state, [QUESTION])
        if is_down:
            self._failures_in_a_row.append(judgement)
        return judgement


def _verdict_for(support: float) -> CitationVerdict:
    if support >= SUPPORTED_FROM:
        return "supported"
    if support <= NOT_SUPPORTED_UP_TO:
        return "not_supported"
    return "unclear"


def _with_verdict(citation: Citation, verdict: CitationVerdict, reason: str) -> CheckedCitation:
    return CheckedCitation(citation.claim, citation.url, citation.quote, verdict=verdict, reason=reason)


def _page_of(citation: Citation) -> str:
    return citation.url.strip().partition("#")[0]


def _masked(page: PageQuotes) -> PageQuotes:
    return PageQuotes(
        contexts=[context and mask(context) for context in page.contexts],
        problem=page.problem and mask(page.problem),
        skipped={quote: [mask(text) for text in texts] for quote, texts in page.skipped.items()},
    )
