"""A mass of deleted files is listed, and can be opened."""

import shutil

from tests.world import finding, review

FIXTURES = {f"fixtures/{number}.json": f'{{"row": "MARK_{number}"}}\n' * 300 for number in range(30)}


def test_a_mass_of_deleted_files_is_listed_and_can_be_opened(repo):
    repo.commit({**FIXTURES, "fixtures/.env": "MARK_HIDDEN\n", "auth/check.py": "MARK_CHECK\n"})
    repo.git("rm", "-rq", "fixtures", "auth")
    prepared = repo.prepared()
    folder = prepared.folder()
    assert len(prepared.sent) < 15_000
    assert all(path in prepared.sent for path in FIXTURES)
    assert prepared.reviewed == ["auth/check.py"]
    assert prepared.skipped["fixtures/7.json"] == "deleted, and only listed"
    assert b"MARK_7" in folder[".deleted/fixtures/7.json"]
    assert b"MARK_HIDDEN" not in b"".join(folder.values())


def test_a_few_deleted_files_are_shown(repo):
    repo.commit({"big.py": "MARK_A = 1\n" * 5000})
    repo.git("rm", "-q", "big.py")
    assert "MARK_A" in repo.prepared().sent


def test_a_change_that_only_deletes_gets_a_reviewer_whose_quotes_verify(empty_world):
    empty_world.commit(FIXTURES)
    shutil.rmtree(empty_world.path("fixtures"))
    assert empty_world.review("--by", "codex").result["verdict"] == "pass"
    empty_world.script(review(finding(file=".deleted/fixtures/7.json", quote="MARK_7")))
    (found,) = empty_world.review("--by", "codex", "--fresh").result["findings"]
    assert (found["file"], found["side"], found["status"]) == ("fixtures/7.json", "old", "verified")
