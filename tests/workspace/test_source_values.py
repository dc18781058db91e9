"""A value is exempt from masking only while ordinary source holds it, whatever an earlier search has cached."""

import pytest

from copair.base.project import repository_at
from copair.git.store import Store
from copair.workspace import source_values

VALUES = {"localhost", "swordfish", "canary"}


@pytest.fixture
def store(empty_world, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "COPAIR_STATE_DIR"):
        monkeypatch.setenv(name, empty_world.env[name])
    monkeypatch.setenv("XDG_CACHE_HOME", str(empty_world.home / ".cache"))
    empty_world.commit({"a\nb.py": "localhost\n", "c.py": "pass\n", ".env": "A=canary\n"})
    return Store.create(repository_at(empty_world.repo), empty_world.root / "store")


def found(store, revision="HEAD", carried=()):
    return source_values.found_in(store, store.tree_of(revision), VALUES, list(carried))


@pytest.mark.parametrize("limit", [0, 200])
def test_the_answer_follows_the_tree(empty_world, store, monkeypatch, limit):
    monkeypatch.setattr(source_values, "MAX_CHANGED_FILES", limit)
    assert found(store) == {"localhost"}
    empty_world.path("a\nb.py").unlink()
    empty_world.commit({"c.py": "swordfish\n"})
    assert found(store) == {"swordfish"}
    assert found(store, "HEAD~") == {"localhost"}
    assert found(store, carried=["c.py"]) == set()


def test_a_secret_value_is_not_cached(store):
    found(store)
    (file,) = store.project.cache.glob("source-values/*")
    assert "canary" not in file.read_text()


@pytest.mark.parametrize("has_promisor", [False, True])
def test_a_cached_commit_that_is_gone_is_passed_over(empty_world, store, has_promisor):
    found(store)
    empty_world.write("a\nb.py", "swordfish\n")
    empty_world.git("commit", "-qam", "Again", "--amend")
    empty_world.git("reflog", "expire", "--expire=now", "--all")
    empty_world.git("gc", "-q", "--prune=now")
    if has_promisor:
        empty_world.git("remote", "add", "origin", empty_world.root / "absent")
        empty_world.git("config", "remote.origin.promisor", "true")
    assert found(store) == {"swordfish"}


def test_a_later_search_reads_only_the_changed_files(empty_world, store):
    found(store)
    unchanged = empty_world.git("rev-parse", "HEAD:a\nb.py")
    empty_world.commit({"c.py": "swordfish\n"})
    empty_world.path(f".git/objects/{unchanged[:2]}/{unchanged[2:]}").unlink()
    assert found(store) == {"localhost", "swordfish"}
