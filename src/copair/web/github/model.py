"""The parts of GitHub's answers that copair reads, under GitHub's own names."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

CommitId = Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]
DiffSide = Literal["LEFT", "RIGHT"]


class Account(Struct, frozen=True):
    login: str


class Repository(Struct, frozen=True):
    id: int


class Branch(Struct, frozen=True):
    ref: str
    sha: CommitId
    repo: Repository | None
    """None for a fork that has been deleted."""


class Details(Struct, frozen=True):
    title: str
    body: str | None
    user: Account | None
    base: Branch
    head: Branch
    commits: int

    @property
    def is_from_fork(self) -> bool:
        return self.head.repo is None or self.head.repo != self.base.repo


class File(Struct, frozen=True):
    filename: str
    previous_filename: str | None = None
    patch: str = ""
    """Empty for a file that is binary or too large."""


class Comment(Struct, frozen=True):
    """A comment on the conversation or on a line, or the body of a review."""

    id: int
    node_id: str
    html_url: str
    user: Account | None
    body: str | None = None
    pull_request_review_id: int | None = None
    in_reply_to_id: int | None = None


class Anchor(Struct, frozen=True, omit_defaults=True):
    """Where in the diff a comment goes. A range ends at `line`."""

    path: str
    side: DiffSide
    line: int
    start_side: DiffSide | None = None
    start_line: int | None = None


class ThreadComment(Struct, frozen=True):
    id: str
    editor: Account | None


class ThreadComments(Struct, frozen=True):
    nodes: list[ThreadComment]


class Thread(Struct, frozen=True, rename="camel"):
    id: str
    is_resolved: bool
    resolved_by: Account | None
    comments: ThreadComments
    """Only the first."""


class PageInfo(Struct, frozen=True, rename="camel"):
    has_next_page: bool
    end_cursor: str | None


class ThreadPage(Struct, frozen=True, rename="camel"):
    nodes: list[Thread]
    page_info: PageInfo
