import os
import shutil
import time

import pytest

from copair.base import records
from copair.base.homes import cache_home, state_home
from copair.git.frozen import frozen_checkout
from copair.jobs.folder import JobFolder, Limits, Record
from copair.workspace import pool, pruning, secret_values
from tests.git.repositories import commit, isolate, job_store, write
from tests.world import eventually


@pytest.fixture
def store(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    commit(tmp_path / "repo", {"a.py": "a = 1\n"})
    return job_store(tmp_path / "repo")


def use_checkout(store):
    with frozen_checkout(store, store.tree_of("HEAD")) as folder:
        return folder


def use_workspace(store, purpose="write"):
    slot = pool.take(store.project, purpose)
    with slot.lock:
        write(slot.folder, {"files/a.py": "a = 2\n"})
    return slot.folder


def let_time_pass(folder):
    then = time.time() - pruning.IDLE_SECONDS - 60
    for path in folder.rglob("*"):
        os.utime(path, (then, then), follow_symlinks=False)


def reserve_for_a_waiting_job(store, folder):
    job = JobFolder.create(store.project)
    records.write(job.record_file, Record(job.id, "build", "", "", created=0, limits=Limits(), state="waiting"))
    pool.Slot(folder, lock=None).reserve(job)


@pytest.mark.parametrize("use", [use_checkout, use_workspace])
def test_a_slot_goes_once_it_has_long_been_idle(store, use):
    use(store)
    let_time_pass(cache_home())
    folder = use(store)
    pruning.prune_all()
    assert folder.exists()
    let_time_pass(cache_home())
    pruning.prune_all()
    assert not folder.exists()


def test_the_caches_of_a_deleted_project_go_at_once_and_its_records_stay(store):
    use_checkout(store)
    use_workspace(store)
    shutil.rmtree(store.root)
    let_time_pass(state_home())
    before = set(state_home().rglob("*"))
    pruning.prune_all()
    assert list(cache_home().rglob("*")) == [pool.root()]
    assert set(state_home().rglob("*")) == before


def test_a_checkout_that_is_in_use_stays(store):
    with frozen_checkout(store, store.tree_of("HEAD")) as folder:
        let_time_pass(cache_home())
        shutil.rmtree(store.root)
        pruning.prune_all()
        assert (folder / "a.py").exists()


@pytest.mark.parametrize("project_moved", [False, True])
def test_a_waiting_jobs_workspace_stays(store, project_moved):
    folder = use_workspace(store)
    reserve_for_a_waiting_job(store, folder)
    if project_moved:
        store.root.rename(store.root.with_name("moved"))
    let_time_pass(cache_home())
    pruning.prune_all()
    assert (folder / "files/a.py").exists()


def test_old_scratch_goes_but_not_a_boards_history_or_what_a_link_leads_to(store):
    write(cache_home(), {"agents/old.json": "", "key/shell-1/tmp/file": "", "boards/one.db": ""})
    secret_values.of_project(store, store.tree_of("HEAD"), carried=[])
    (secret_versions,) = store.project.cache.glob("secret-*")
    (use_workspace(store) / "sibling").symlink_to(store.root)
    let_time_pass(cache_home())
    pruning.prune_all()
    assert not (cache_home() / "agents/old.json").exists()
    assert not (cache_home() / "key/shell-1").exists()
    assert not secret_versions.exists()
    assert (cache_home() / "boards/one.db").exists()
    assert (store.root / "a.py").exists()


def test_a_checkout_is_whole_after_a_deletion_that_was_cut_short(store, monkeypatch):
    def delete_one_file(path):
        for file in path.rglob("a.py"):
            file.unlink()

    use_checkout(store)
    monkeypatch.setattr(pruning.files, "remove", delete_one_file)
    pruning.remove_idle(store.project)
    assert (use_checkout(store) / "a.py").exists()


def test_a_job_prunes_without_being_asked(world):
    world.write("~/.cache/copair/0123456789abcdef/checkouts/1.lock", "")
    idle = world.write("~/.cache/copair/0123456789abcdef/checkouts/1/old/app.py", "")
    let_time_pass(world.path("~/.cache"))
    assert world.copair("review", "--by", "codex").code == 0
    assert eventually(lambda: not idle.exists(), seconds=10)


def test_the_workspaces_of_both_sides_are_pruned_like_any_other(store):
    folders = [use_workspace(store, purpose) for purpose in ("trial-new", "trial-old")]
    let_time_pass(pool.root())
    pruning.prune_all()
    assert [folder.exists() for folder in folders] == [False, False]
