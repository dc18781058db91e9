"""The files inside submodules and nested repositories."""

import os
import shutil

import pytest

from copair.workflows.review.change import repositories
from tests.workflows.review.helpers import read_file
from tests.workflows.review.repos import Repo
from tests.world import finding, review

FILES = {"core.py": "MARK_OLD\n", "other.py": "MARK_SAME\n", ".env": "MARK_HIDDEN\n"}


@pytest.fixture
def lib(repo):
    return repo.add_submodule("lib", FILES)


@pytest.mark.parametrize("state", ["edited", "committed inside", "staged", "committed", "checked out no more"])
def test_the_changed_files_of_a_submodule_are_read(repo, lib, state):
    lib.write({"core.py": "MARK_NEW\n", ".env": "MARK_HIDDEN=2\n"})
    selection = {}
    if state != "edited":
        lib.commit()
    if state == "staged":
        repo.git("add", "lib")
        selection = {"staged": True}
    if state in ("committed", "checked out no more"):
        repo.commit()
        selection = {"commit": "HEAD"}
    if state == "checked out no more":
        repo.git("submodule", "deinit", "lib")
    prepared = repo.prepared(**selection)
    assert (prepared.reviewed, prepared.skipped) == (["lib/core.py"], {"lib/.env": "secret"})
    assert "-1| MARK_OLD\n+1| MARK_NEW" in prepared.sent
    assert set(prepared.folder()) == {".gitmodules", "app.py", "lib/core.py", "lib/other.py"}
    assert prepared.finding("lib/core.py", "MARK_NEW").status == "verified"
    assert prepared.finding("lib/other.py", "MARK_SAME", "old").status == "verified"
    assert prepared.finding("lib/.env", "MARK_HIDDEN").status == "unverified"


def test_a_clean_submodule_is_no_part_of_the_change(repo, lib):
    prepared = repo.prepared()
    assert (prepared.reviewed, prepared.skipped) == ([], {})


def test_a_submodule_inside_a_submodule_is_read(repo, lib):
    deep = lib.add_submodule("deep", FILES)
    repo.commit()
    deep.write({"core.py": "MARK_NEW\n"})
    assert repo.prepared().reviewed == ["lib/deep/core.py"]


def test_a_path_inside_a_submodule_narrows_the_review(repo, lib):
    lib.write({"core.py": "MARK_NEW\n", "new.py": "1\n"})
    assert repo.prepared(paths=("lib/new.py",)).reviewed == ["lib/new.py"]


def test_a_secret_file_renamed_in_a_submodule_stays_withheld(repo, lib):
    lib.git("mv", ".env", "notes.txt")
    prepared = repo.prepared()
    assert prepared.skipped == {"lib/notes.txt": "secret"}
    assert "lib/notes.txt" not in prepared.folder()


def test_a_bump_to_a_commit_that_is_not_here_is_unread(repo, lib):
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    prepared = repo.prepared(staged=True)
    assert (prepared.reviewed, prepared.unread) == ([], ["lib"])


def test_an_excluded_submodule_is_not_opened(repo, lib):
    repo.commit({"copair.toml": '[review]\nexclude = ["lib/"]\n'})
    lib.write({"core.py": "MARK_NEW\n"})
    assert repo.prepared().skipped == {"lib": "excluded"}


def test_a_nested_repository_is_read_without_what_it_ignores(repo):
    web = Repo.create(repo.root / "web", FILES)
    web.write({"new.py": "1\n", "mine.txt": "MARK_HIDDEN\n", ".git/info/exclude": "mine.txt\n"})
    prepared = repo.prepared()
    assert prepared.reviewed == ["web/core.py", "web/new.py", "web/other.py"]
    assert "MARK_HIDDEN" not in prepared.sent


def test_a_nested_repository_without_commits_is_read(repo):
    repo.git("init", "-q", "web")
    repo.write({"web/page.js": "1\n"})
    assert repo.prepared().reviewed == ["web/page.js"]


def test_a_large_new_repository_is_read_only_if_it_is_named(repo, monkeypatch):
    monkeypatch.setattr(repositories, "MAX_NEW_FILES", 2)
    Repo.create(repo.root / "web", FILES)
    assert repo.prepared().unread == ["web"]
    assert repo.prepared(paths=("web",)).reviewed == ["web/core.py", "web/other.py"]


@pytest.mark.parametrize("kind", ["submodule", "nested"])
def test_no_program_from_an_inner_configuration_runs(repo, kind, tmp_path):
    files = {**FILES, ".gitattributes": "core.py filter=crypt diff=crypt\n"}
    inner = repo.add_submodule("lib", files) if kind == "submodule" else Repo.create(repo.root / "lib", files)
    for key in ("filter.crypt.clean", "filter.crypt.smudge", "diff.crypt.textconv", "core.fsmonitor"):
        inner.git("config", key, f"touch {tmp_path}/ran; cat")
    inner.write({"core.py": "MARK_NEW\n", "other.py": "MARK_EDIT\n"})
    os.utime(inner.root / "core.py", (1, 1))
    prepared = repo.prepared()
    assert not (tmp_path / "ran").exists()
    assert "MARK_EDIT" in prepared.sent
    assert prepared.unread == ["lib/core.py"]
    assert "MARK_NEW" not in prepared.sent


def test_a_submodule_bump_passes_or_blocks_like_any_change(empty_world):
    world = empty_world
    world.commit({"app.py": "1\n"})
    lib = world.repo / "lib"
    world.git("clone", "-q", world.repo, lib)
    world.commit()
    world.write("lib/app.py", "MARK_A\n")
    world.git("commit", "-qam", "Bump", cwd=lib)
    world.script(read_file("codex", "lib/app.py"), review())
    assert world.review("--by", "codex").result["verdict"] == "pass"
    world.script(review(finding(file="lib/app.py", quote="MARK_A")))
    assert world.review("--by", "codex", "--fresh").result["verdict"] == "changes_needed"
    world.commit()
    shutil.rmtree(lib / ".git")
    assert world.review("--commit", "HEAD").result["verdict"] == "inconclusive"


def test_the_guard_reviews_only_what_the_session_changed_in_a_nested_repository(empty_world):
    world = empty_world
    world.commit({"app.py": "1\n"})
    world.git("init", "-q", "web")
    world.write("web/old.js", "MARK_BEFORE\n")
    world.copair("guard", "on")
    world.hook("SessionStart")
    world.write("web/page.js", "MARK_A\n")
    world.hook("Stop")
    assert "MARK_A" in world.sent
    assert "MARK_BEFORE" not in world.sent
