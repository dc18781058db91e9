"""Findings and replies for the tests of a review."""

import msgspec

from copair.testing import Call, HttpError, Shell
from copair.workflows.review.findings import Finding
from tests.world import finding, review

REJECTED = HttpError(400, {"type": "invalid_request_error", "message": "the flux capacitor is flat"})


def statuses(run):
    return [found["status"] for found in run.result["findings"]]


def read_file(agent, path):
    return Call("Read", {"file_path": path}) if agent == "claude" else Shell(f"cat '{path}'")


def retry(*findings, withdrawn=(), **changes):
    """Return a reply to findings that were sent back for their quotes."""
    return review(*findings, withdrawn=list(withdrawn), **changes)


def stored_finding(**changes):
    """Return a `Finding`, by default a verified one of high severity."""
    return msgspec.convert(finding(**{"status": "verified", "by": ["codex"], **changes}), Finding)
