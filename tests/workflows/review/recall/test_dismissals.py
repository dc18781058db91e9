"""A finished review is read under the dismissals of today."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from copair.base import records
from copair.workflows.review.recall import dismissal_files, dismissals
from tests.workflows.review.pull_request.helpers import RESULT


@pytest.mark.parametrize("shared", [False, True])
def test_a_dismissed_finding_is_listed_once(repo, tmp_path, shared):
    repo.write({"app.py": "x = 1 / 0\n"})
    prepared = repo.prepared()
    request, project = prepared.request, prepared.store.project
    found = replace(prepared.finding("app.py", "x = 1 / 0"), id="F1")
    entry = dismissal_files.Entry.of(found, reason="Meant.", by="Test", day="2026-01-01", job="job")
    dismissal_files.add(project, entry, shared)
    dismissed = replace(found, dismissal=entry.as_finding(shared).dismissal)
    result = replace(
        RESULT,
        findings=[dismissed],
        coverage=request.coverage,
        base=request.base,
        tree=request.evidence.tree,
        scope=request.scope,
        lens=request.lens,
        fail_on=request.fail_on,
    )
    job = SimpleNamespace(
        request_file=tmp_path / "request", result_file=tmp_path / "result", store=prepared.store.folder
    )
    records.write(job.request_file, request)
    records.write(job.result_file, result)

    assert dismissals.result_as_of_now(project, job).findings == [dismissed]
