import os
import random
import re
import shlex
import shutil
from pathlib import Path

import pytest

from copair.base.environment import CONFINED_VARIABLE
from copair.base.errors import Failure, Refused
from copair.git import snapshot
from copair.git import store as store_module
from copair.git.change import changed_files, patch
from copair.git.frozen import frozen_checkout
from copair.git.store import Store
from tests.git.repositories import commit, git, isolate, job_store, write

LARGE = random.Random(0).randbytes(400_000)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    commit(tmp_path / "repo", {"a.py": "a = 1\n", "lib/b.py": "b = 1\n"})
    return tmp_path / "repo"


def keep_change(store):
    base, tree = store.tree_of("HEAD"), snapshot.of_files(store).tree
    changed_files(store, base, tree)
    return base, tree


def stored_objects(store):
    """An object that the store holds twice is listed twice."""
    folder = store.folder / "objects"
    found = [file.parent.name + file.name for file in folder.glob("??/*")]
    for index in folder.glob("pack/*.idx"):
        found += store.line("show-index", stdin=index.read_bytes()).split()[1::3]
    return found


def bytes_on_disk(folder):
    return sum({file.stat().st_ino: file.stat().st_size for file in folder.rglob("*") if file.is_file()}.values())


def cannot_link(*_):
    raise OSError("Invalid cross-device link")


@pytest.fixture(params=["linked", "unpacked", "packed", "another file system"])
def however_kept(request, repo, monkeypatch):
    if request.param == "another file system":
        monkeypatch.setattr(Path, "hardlink_to", cannot_link)
    elif request.param != "linked":
        git(repo, "gc", "-q")
    if request.param == "packed":
        monkeypatch.setattr(store_module, "_MAX_LOOSE_COPIES", 0)


@pytest.mark.usefixtures("however_kept")
def test_a_store_holds_each_object_once(repo):
    store = job_store(repo)
    for name in ("a.py", "lib/b.py", "new.py"):
        write(repo, {name: f"# {name}\n"})
        keep_change(store)
    stored = stored_objects(store)
    assert sorted(stored) == sorted(set(stored))


@pytest.mark.usefixtures("however_kept")
def test_a_change_outlasts_the_guard_and_the_users_objects(repo):
    write(repo, {"a.py": "a = 2\n"})
    project = job_store(repo).project
    guard = Store.create(project, project.state / "guard/git")
    base, tree = keep_change(guard)
    job = job_store(repo, also_borrows=guard)
    changed_files(job, base, tree)
    shutil.rmtree(guard.folder)
    git(repo, "commit", "-qa", "--amend", "-m", "Other")
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "-q", "--prune=now")
    assert b"-a = 1\n+a = 2\n" in patch(job, base, tree)


@pytest.mark.parametrize("tracked", [False, True])
def test_jobs_share_one_copy_of_a_large_file(repo, tracked):
    write(repo, {"demo.mp4": LARGE})
    if tracked:
        commit(repo, {})
        git(repo, "gc", "-q")
        (repo / "demo.mp4").unlink()
    for job in "123":
        store = job_store(repo, job)
        keep_change(store)
    assert len(LARGE) < bytes_on_disk(store.project.state) < len(LARGE) * 1.1


def test_a_store_holds_changed_files_unmasked_but_no_untracked_secret_file(repo):
    key = "ghp_" + "aB3" * 12
    commit(repo, {".npmrc": "OLD_TRACKED\n", ".gitignore": "ignored\n"})
    write(repo, {"a.py": f"t = '{key}'\n", ".npmrc": "NEW_TRACKED\n", ".env": "UNTRACKED\n", "ignored": "IGNORED\n"})
    store = job_store(repo)
    keep_change(store)
    held = store.git("cat-file", "--batch", stdin="\n".join(stored_objects(store)).encode())
    found = set(re.findall(rb"ghp_\w+|\w+_TRACKED|UNTRACKED|IGNORED", held))
    assert found == {key.encode(), b"OLD_TRACKED", b"NEW_TRACKED"}


@pytest.fixture
def clone(repo):
    """A sparse clone without blobs, whose last commit renames one file and changes others."""
    commit(repo, {f"lib/m{i}.py": f"value = {i}\n" * 20 for i in range(9)})
    (repo / "lib/m0.py").unlink()
    commit(repo, {"lib/moved.py": "value = 0\n" * 21, "lib/m1.py": "1\n", "lib/m2.py": "2\n"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(repo.parent, "clone", "-q", "--filter=blob:none", "--sparse", repo.as_uri(), "clone")
    log = repo.parent / "fetches"
    log.touch()
    git(
        repo.parent / "clone", "config", "remote.origin.uploadpack", f"echo >> {shlex.quote(str(log))}; git-upload-pack"
    )
    return repo.parent / "clone"


def fetches(clone):
    return (clone.parent / "fetches").read_text().count("\n")


def read_the_tree(store):
    with frozen_checkout(store, store.tree_of("HEAD")) as folder:
        return (folder / "lib/m1.py").read_text()


def read_the_change(store):
    changed_files(store, store.tree_of("HEAD~"), store.tree_of("HEAD"))
    return store.git("cat-file", "blob", "HEAD:lib/m1.py").decode()


def read_one_file(store):
    with store.blobs() as blobs:
        return blobs.read_path("HEAD", "lib/m1.py").data.decode()


@pytest.mark.parametrize("read", [read_the_tree, read_the_change])
def test_a_partial_clone_fetches_in_one_request(clone, read):
    store = job_store(clone)
    assert read(store) == "1\n"
    assert fetches(clone) == 1
    assert len(stored_objects(store)) == len(set(stored_objects(store)))


@pytest.mark.parametrize("read", [read_the_tree, read_the_change, read_one_file])
def test_confined_a_partial_clone_names_a_fetch_that_works(clone, read, monkeypatch):
    monkeypatch.setenv(CONFINED_VARIABLE, "1")
    with pytest.raises(Refused) as refusal:
        read(job_store(clone))
    assert fetches(clone) == 0
    git(clone, *re.search(r"`git (fetch.*?)`", refusal.value.message)[1].split())
    assert read(job_store(clone)) == "1\n"


@pytest.mark.parametrize("read", [read_the_tree, read_the_change, read_one_file])
def test_a_partial_clone_says_when_its_remote_is_away(clone, read):
    git(clone, "config", "remote.origin.uploadpack", "false")
    with pytest.raises(Failure, match="could not fetch them"):
        read(job_store(clone))


def test_a_frozen_checkout_keeps_modes_and_inner_links_and_masks_keys(repo):
    key = "ghp_" + "aB3" * 12
    write(repo, {"bin/run": "#!/bin/sh\n", "empty": "", "deep/er/c.py": f"t = '{key}'\n", "large": b"x" * 5_000_001})
    (repo / "bin/run").chmod(0o755)
    (repo / "inner").symlink_to("a.py")
    (repo / "outer").symlink_to(repo / "a.py")
    store = job_store(repo)
    with frozen_checkout(store, snapshot.of_files(store).tree) as folder:
        assert {path.name for path in folder.iterdir()} == {"a.py", "bin", "deep", "empty", "inner", "lib"}
        assert os.access(folder / "bin/run", os.X_OK)
        assert not os.access(folder / "a.py", os.X_OK)
        assert (folder / "deep/er/c.py").read_text() == "t = '[masked]'\n"
