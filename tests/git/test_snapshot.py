"""What a snapshot holds and what it names, as a review sees it."""

import pytest

from copair.base.environment import CONFINED_VARIABLE
from copair.base.errors import Refused
from copair.git import snapshot
from copair.git.store import Store
from tests.git.helpers import Repository, code_of, reasons

VIRTUALENV = {
    "pyvenv.cfg": "home = /usr/bin\n",
    "bin/activate": "export KEY=MARK_HIDDEN\n",
    "bin/tool": "MARK_HIDDEN\n",
    "lib/python3.11/site-packages/tool.py": "MARK_HIDDEN\n",
    "lib/python3.11/site-packages/tool-1.dist-info/RECORD": "../../../bin/tool,sha256=x,1\ntool.py,,\n",
}
SUBMODULE = (
    "git init -q ../lib; echo 1 > ../lib/x.py; git -C ../lib add .; git -C ../lib commit -qm Lib;"
    "git submodule add -q ../lib lib; git commit -qm Lib"
)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path, monkeypatch)
    repo.commit({"app.py": "1\n", "a/x.py": "1\n", "b/y.py": "2\n", "b/z.py": "3\n"})
    return repo


@pytest.mark.parametrize("options", ["", "--sparse-index", "--no-cone"])
def test_edits_outside_a_sparse_cone_are_read_and_absent_files_are_not_deleted(repo, options):
    repo.sh(f"git sparse-checkout set {options} a")
    repo.write("b/y.py", "MARK_A\n")
    repo.write("b/new.py", "MARK_B\n")
    assert repo.review().coverage.reviewed == ["b/new.py", "b/y.py"]


@pytest.mark.parametrize("mark", ["skip-worktree", "assume-unchanged"])
def test_an_edit_under_a_users_mark_is_named_and_can_be_asked_for(repo, mark):
    repo.sh(f"git update-index --{mark} app.py a/x.py; echo MARK_A > app.py")
    assert reasons(repo.review()) == {"app.py": f"marked {mark}"}
    assert "MARK_A" in code_of(repo.review("app.py", whole_files=True))


@pytest.mark.parametrize("mark", ["skip-worktree", "assume-unchanged"])
def test_a_store_with_its_own_index_remembers_the_marks(repo, mark):
    repo.sh(f"git update-index --{mark} app.py; echo password > app.py")
    store = Store(repo.project, repo.store().folder, own_index=repo.home / "index")
    assert [snapshot.of_files(store).tree for _ in range(2)] == [store.tree_of("HEAD")] * 2


@pytest.mark.parametrize("folder", ["api/", "a/", ""])
def test_code_in_a_virtual_environments_folder_is_read_and_the_environment_is_not(repo, folder):
    code = [f"{folder}{name}" for name in ("bin/deploy.sh", "lib/util.py", "server.py")]
    for name in code:
        repo.write(name, "MARK_A\n")
    for name, content in VIRTUALENV.items():
        repo.write(folder + name, content)
    assert repo.review().coverage.reviewed == code


def test_a_plain_virtual_environment_is_named_once(repo):
    for name, content in VIRTUALENV.items():
        repo.write(f"env/{name}", content)
    assert reasons(repo.review()) == {"env": "installed dependencies"}


def test_a_staged_edit_that_was_undone_on_disk_is_named(repo):
    repo.sh("echo 2 > app.py; echo 1 > new.py; git add .; echo 1 > app.py; rm new.py")
    assert set(reasons(repo.review())) == {"app.py", "new.py"}


@pytest.mark.parametrize(
    "then",
    ["true", "git add -A", "git add -A; git commit -qm Oops; echo 3 > trees/side/app.py", "mv ../project ../moved"],
)
def test_the_repositorys_own_worktree_is_no_part_of_the_change(repo, then):
    repo.sh(f"git worktree add -q trees/side; echo 2 > trees/side/app.py; git checkout -qb work; {then}")
    repo.root = repo.root.cwd()
    repo.write("app.py", "MARK_A\n")
    coverage = repo.review().coverage
    assert coverage.reviewed == ["app.py"]
    assert coverage.skipped == [snapshot.Skipped("trees/side", snapshot.OWN_WORKTREE)]


def test_a_path_in_another_worktree_is_refused(repo):
    repo.sh("git worktree add -q side; echo 2 > side/app.py")
    with pytest.raises(Refused, match="another worktree"):
        repo.review("side/app.py")


@pytest.mark.parametrize(
    ("edit", "is_dirty"),
    [("touch x.py", False), ("echo 2 > x.py", True), ("echo 2 > y.py", True), ("git mv x.py y.py", True)],
)
def test_a_confined_snapshot_finds_a_dirty_submodule_without_running_its_filter(repo, monkeypatch, edit, is_dirty):
    repo.sh(f"{SUBMODULE}; cd lib; {edit}; git config filter.own.clean 'touch \"$HOME/ran\"; cat'")
    repo.write(".git/modules/lib/info/attributes", "* filter=own\n")
    monkeypatch.setenv(CONFINED_VARIABLE, "1")
    assert [skipped.file for skipped in snapshot.of_files(repo.store()).left_out] == ["lib"] * is_dirty
    assert not (repo.home / "ran").exists()


def test_a_conflict_in_a_submodule_does_not_stop_a_snapshot(repo):
    bump = "git -C lib commit -q --allow-empty -m {0}; git commit -qam {0}"
    repo.sh(f"{SUBMODULE}; git branch side; {bump.format('ours')}; git checkout -q side; git submodule update -q")
    repo.sh(f"{bump.format('theirs')}; ! git merge main")
    assert [skipped.file for skipped in snapshot.of_files(repo.store()).left_out] == ["lib"]
