"""What the planner, a searcher and the writer of a report reply. What is stored is in `model`."""

from copair.agents.replies import Reply


class OutlineReply(Reply, frozen=True):
    clarifying_questions: list[str]
    sub_questions: list[str]


class GapsReply(Reply, frozen=True):
    questions: list[str]


class ClaimReply(Reply, frozen=True):
    claim: str
    url: str
    quote: str


class SearchReply(Reply, frozen=True):
    claims: list[ClaimReply]


class SourceReply(Reply, frozen=True):
    url: str
    quote: str


class StatementReply(Reply, frozen=True):
    text: str
    sources: list[SourceReply]


class SectionReply(Reply, frozen=True):
    heading: str
    statements: list[StatementReply]


class ReportReply(Reply, frozen=True):
    title: str
    sections: list[SectionReply]
    conflicts: list[StatementReply]
    doubts: list[str]
