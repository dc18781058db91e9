"""Turns a pull request into a change to review, pinned to its head commit."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from copair.base.errors import Refused
from copair.git import fetched, revisions, snapshot
from copair.git.settings import settings_matching
from copair.git.store import Store
from copair.web.github import address
from copair.web.github.address import Remote
from copair.web.github.api import Api
from copair.web.github.model import Details
from copair.web.github.pull_request import PullRequest
from copair.workflows.review.change import scope
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.duplicates import numbered
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Request
from copair.workflows.review.prepare import Options
from copair.workflows.review.pull_request import history, markers
from copair.workflows.review.pull_request.pinned import Pinned
from copair.workflows.review.recall import dismissals

MAX_DESCRIPTION_CHARACTERS = 16_000
_GH_CREDENTIALS = "!gh auth git-credential"


class Change(NamedTuple):
    pinned: Pinned
    scope: Scope
    description: str
    dismissed: list[Finding]
    posted: list[Finding]
    """The findings that are open on the pull request."""

    def adapt_options(self, options: Options) -> Options:
        run = options.run and self.pinned.may_run
        return replace(options, description=self.description, dismissed=self.dismissed, run=run)

    def adapt_request(self, request: Request) -> Request:
        """Return the request as one of a pull request. Refuse one that lets a fork's code out unasked."""
        permissions = request.permissions
        if not self.pinned.may_run and (permissions.allow or permissions.network or permissions.unrestricted):
            raise Refused(
                "This pull request is from a fork. With --allow, --network or --unrestricted, given here or in your "
                "settings, its code could reach beyond the sandbox. Leave them out, or add --run if you trust it."
            )
        findings = numbered([*request.earlier, *self._known_only_there(request)])
        return replace(request, in_checkout=False, has_shell=self.pinned.may_run, earlier=findings)

    def _known_only_there(self, request: Request) -> list[Finding]:
        """Return the open findings of the pull request that this machine does not remember. In CI, that is all."""
        if request.fresh:
            return []
        remembered = markers.pair_up(request.earlier, self.posted).values()
        return [
            replace(finding, seconded=finding.seconded and request.second_witness)
            for index, finding in enumerate(self.posted)
            if index not in remembered and not dismissals.match_for(finding, request.dismissed)
        ]


def fetch_change(store: Store, name: str, *, run_forks: bool, tell: Callable[[str], None]) -> Change:
    """Fetch the pull request with this number or URL into the store."""
    where, remote = address.find(name, _remotes(store))
    pull = PullRequest(Api(where.host, tell), where)
    details = pull.details()
    base, head = pull.merge_base(details), details.head.sha
    posted = history.posted_findings(pull)
    dismissed, notices = history.dismissed_among(posted, pull, details)
    commits = min(details.commits, revisions.MAX_COMMITS)
    view = fetched.fetch(store, remote.url, [base, head], depth=commits + 1, credential_helper=_GH_CREDENTIALS)
    may_run = run_forks or not details.is_from_fork
    if not may_run:
        notices.append("This pull request is from a fork, so its code was not run. --run lets findings be proved.")
    files = snapshot.of_tree(store, store.tree_of(head))
    change = replace(
        scope.between(store, base, files, f"pull request {where} at {head[:10]}"),
        base=base,
        head=head,
        branch=str(where),
        commit_messages=revisions.messages(view, base, head, commits),
        notices=notices,
    )
    pinned = Pinned(where, head=head, base_branch=details.base.ref, may_run=may_run)
    return Change(pinned, change, _description(details), dismissed, history.open_among(posted, pull, dismissed))


def _remotes(store: Store) -> list[Remote]:
    settings = dict(reversed(settings_matching(store, r"^remote\.")))  # git fetches from a remote's first URL
    names = [key.removeprefix("remote.").removesuffix(".url") for key in settings if key.endswith(".url")]
    return [
        Remote(name, settings[f"remote.{name}.url"], is_default=settings.get(f"remote.{name}.gh-resolved") == "base")
        for name in sorted(names)
    ]


def _description(details: Details) -> str:
    text = f"{details.title}\n\n{details.body or ''}".replace("\r\n", "\n")
    if len(text) > MAX_DESCRIPTION_CHARACTERS:
        return text[:MAX_DESCRIPTION_CHARACTERS] + "\n(the rest is left out)"
    return text
