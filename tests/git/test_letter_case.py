"""Renames that change only case, in a repository that was made on a Mac. These hold on either kind of disk."""

import pytest

from copair.git import letter_case
from copair.git.update import obstacles, update_files
from tests.git.repositories import isolate, write
from tests.workspace.helpers import Repository

FILES = {"button.js": "button\n", "ui/menu.js": "menu\n", "ui/list.js": "list\n"}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    repository = Repository(tmp_path.resolve() / "checkout", FILES)
    repository.git("config", "core.ignoreCase", "true")
    return repository


def test_a_writers_rename_is_part_of_its_work_and_can_be_applied(repository):
    writer = repository.start_job()
    root = writer.store.root
    (root / "button.js").rename(root / "Button.js")
    (root / "ui").rename(root / "UI")
    tree = writer.snapshot()
    assert writer.store.paths_in(tree) == ["Button.js", "UI/list.js", "UI/menu.js"]
    assert writer.snapshot() == tree
    store = writer.workspaces.store
    assert obstacles(store, writer.base, tree) == []
    update_files(store, writer.base, tree)
    assert sorted(path.name for path in repository.root.iterdir()) == [".git", "Button.js", "UI"]


def test_a_folder_that_stays_on_disk_takes_the_case_of_the_tree(repository):
    writer = repository.start_job()
    root = writer.store.root
    (root / "ui").rename(root / "UI")
    (root / "UI/empty").mkdir()
    writer.reset(writer.base)
    assert writer.snapshot() == writer.base
    assert sorted(path.name for path in root.iterdir()) == [".git", "button.js", "ui"]


def test_names_that_the_index_has_in_two_cases_are_no_rename(tmp_path):
    write(tmp_path, {"docs/a": "", "docs/b": "", "MARK": ""})
    assert letter_case.renamed(tmp_path, ["Docs/a", "docs/b", "mark", "Mark"]) == {}


def test_a_file_that_is_not_checked_out_does_not_move_with_its_folder(tmp_path):
    write(tmp_path, {"UI/a": ""})
    assert letter_case.renamed(tmp_path, ["ui/a", "ui/absent"]) == {"ui/a": "UI/a"}


def test_nothing_behind_a_link_is_renamed(tmp_path):
    write(tmp_path, {"outside/A": "", "root/b": ""})
    (tmp_path / "root/link").symlink_to(tmp_path / "outside")
    letter_case.restore(tmp_path / "root", ["link/a"])
    assert [path.name for path in (tmp_path / "outside").iterdir()] == ["A"]
