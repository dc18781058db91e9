"""The calls that read one pull request and write to it."""

from functools import cached_property
from typing import Literal
from urllib.parse import quote

import msgspec
from msgspec import Struct

from copair.base.errors import Refused
from copair.web.github.address import Address
from copair.web.github.api import PAGE_SIZE, Api, Rejected
from copair.web.github.model import Account, Anchor, Comment, CommitId, Details, File, Thread, ThreadPage

MAX_BODY_CHARACTERS = 65_536
CommentKind = Literal["issues", "pulls"]
"""GitHub files the conversation's comments under `issues`, and those on lines under `pulls`."""

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $size: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: $size, after: $after) {
        nodes { id isResolved resolvedBy { login } comments(first: 1) { nodes { id editor { login } } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"


class _Commit(Struct):
    sha: CommitId


class _Comparison(Struct):
    merge_base_commit: _Commit


class _Access(Struct):
    permission: str


class PullRequest:
    def __init__(self, api: Api, address: Address) -> None:
        self.address = address
        self._api = api
        self._repository = f"repos/{address.repository}"
        self._pull = f"{self._repository}/pulls/{address.number}"

    @cached_property
    def own_login(self) -> str:
        """The account that gh acts as, such as `github-actions[bot]`."""
        try:
            return self._api.call("GET", "user", Account).login
        except Rejected as error:
            if error.status != 403:  # which is what the token of a workflow or an app gets
                raise
        return self._api.graphql("query { viewer { login } }", Account, "viewer").login

    def details(self) -> Details:
        try:
            return self._api.call("GET", self._pull, Details)
        except Rejected as error:
            if error.status != 404:
                raise
            raise Refused(
                f"There is no pull request {self.address}, or gh may not see it. Check `gh auth status`."
            ) from error

    def merge_base(self, details: Details) -> str:
        """Return the commit from which GitHub measures the change. A shallow clone could not tell."""
        path = f"{self._repository}/compare/{details.base.sha}...{details.head.sha}?per_page=1"
        return self._api.call("GET", path, _Comparison).merge_base_commit.sha

    def files(self) -> list[File]:
        return self._api.pages(f"{self._pull}/files", list[File])

    def comments(self, kind: CommentKind) -> list[Comment]:
        return self._api.pages(f"{self._repository}/{kind}/{self.address.number}/comments", list[Comment])

    def reviews(self) -> list[Comment]:
        return self._api.pages(f"{self._pull}/reviews", list[Comment])

    def threads(self) -> list[Thread]:
        owner, name = self.address.repository.split("/")
        variables = {"owner": owner, "name": name, "number": self.address.number, "size": PAGE_SIZE}
        path = ("repository", "pullRequest", "reviewThreads")
        threads, after = [], None
        while True:
            page = self._api.graphql(_THREADS, ThreadPage, *path, after=after, **variables)
            threads += page.nodes
            if not page.page_info.has_next_page:
                return threads
            after = page.page_info.end_cursor

    def may_write(self, login: str) -> bool:
        path = f"{self._repository}/collaborators/{quote(login, safe='')}/permission"
        return self._api.call("GET", path, _Access).permission in ("admin", "write")

    def add_review(self, commit: str, body: str, inline: list[tuple[Anchor, str]]) -> Comment:
        """Submit a review with its comments. GitHub takes all of it or none."""
        comments = [{**msgspec.to_builtins(anchor), "body": text} for anchor, text in inline]
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": comments}
        return self._api.call("POST", f"{self._pull}/reviews", Comment, review)

    def edit_review(self, review: Comment, body: str) -> None:
        self._api.call("PUT", f"{self._pull}/reviews/{review.id}", object, {"body": body})

    def add_comment(self, body: str) -> Comment:
        path = f"{self._repository}/issues/{self.address.number}/comments"
        return self._api.call("POST", path, Comment, {"body": body})

    def edit_comment(self, kind: CommentKind, comment: Comment, body: str) -> None:
        self._api.call("PATCH", f"{self._repository}/{kind}/comments/{comment.id}", object, {"body": body})

    def delete_comment(self, kind: CommentKind, comment: Comment) -> None:
        """Delete a comment, unless it is gone already."""
        try:
            self._api.call("DELETE", f"{self._repository}/{kind}/comments/{comment.id}", object)
        except Rejected as error:
            if error.status != 404:
                raise

    def resolve(self, thread: Thread) -> None:
        self._api.graphql(_RESOLVE, object, id=thread.id)
