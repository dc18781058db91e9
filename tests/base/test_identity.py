"""Which state folder a project has after it is moved, copied or replaced."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from copair.base import identity
from copair.base.project import find_project


def state_of(folder):
    """Return the state folder that a command gets which stores something."""
    project = find_project(folder)
    project.register()
    return project.state


@pytest.fixture(params=["git", "plain", "plain without attributes"])
def create(request, git, monkeypatch):
    if request.param == "plain without attributes":
        monkeypatch.setattr(identity, "_write_attribute", lambda *_: None)

    def create_project(folder):
        (folder / ".copair").mkdir(parents=True)
        if request.param == "git":
            git(folder, "init")
        return folder

    return create_project


@pytest.fixture
def first(home, create):
    return create(home / "first")


def test_a_renamed_project_keeps_its_state(home, first):
    state = state_of(first)
    assert state_of(first.rename(home / "second")) == state


def test_a_project_that_is_copied_away_and_deleted_keeps_its_state(home, first):
    state = state_of(first)
    shutil.copytree(first, home / "second")
    shutil.rmtree(first)
    assert state_of(home / "second") == state


def test_a_link_left_at_the_old_path_does_not_make_a_copy(home, first):
    state = state_of(first)
    first.rename(home / "second")
    first.symlink_to("second")
    assert state_of(home / "second") == state


@pytest.mark.parametrize("copy_file", [shutil.copy2, os.link])
def test_a_copy_gets_state_of_its_own(home, first, copy_file):
    state = state_of(first)
    shutil.copytree(first, home / "copy", copy_function=copy_file)
    assert state_of(home / "copy") != state
    assert state_of(first) == state


def test_a_copy_does_not_take_the_state_of_an_original_that_was_renamed(home, first):
    state = state_of(first)
    shutil.copytree(first, home / "copy")
    first.rename(home / "second")
    assert state_of(home / "copy") != state
    assert state_of(home / "second") == state


def test_a_new_project_at_the_old_path_gets_state_of_its_own(home, first, create):
    state = state_of(first)
    first.rename(home / "second")
    assert state_of(create(first)) != state
    assert state_of(home / "second") == state


def test_deleting_the_shared_folder_keeps_the_state(first):
    state = state_of(first)
    shutil.rmtree(first / ".copair")
    assert state_of(first) == state


def test_first_commands_at_once_agree(home, first):
    with ThreadPoolExecutor(6) as pool:
        states = set(pool.map(state_of, [first] * 6))
    assert states == {state_of(first.rename(home / "second"))}


def test_a_damaged_location_loses_nothing(home, first):
    state = state_of(first)
    next(home.glob("state/ids/*.json")).write_text("")
    assert state_of(first) == state


def test_a_folder_without_git_or_a_board_keeps_its_state_and_gains_no_file(home):
    (home / "first").mkdir()
    state = state_of(home / "first")
    if not state.exists():
        pytest.skip("this system has no extended attributes")
    assert state_of((home / "first").rename(home / "second")) == state
    assert not list((home / "second").iterdir())


def test_a_command_that_stores_nothing_writes_nothing_to_the_repository(repository):
    assert not find_project(repository).state.exists()
    assert not (repository / ".git/copair").exists()


def test_any_command_ties_the_folder_that_0_1_0_used_to_its_project(home, repository):
    state = home / "state/projects" / hashlib.sha256(bytes(repository / ".git")).hexdigest()[:16]
    state.mkdir(parents=True)
    find_project(repository)
    assert find_project(repository.rename(home / "second")).state == state


def test_a_command_that_cannot_write_finds_the_state_of_a_moved_project(home, repository):
    state = state_of(repository)
    (home / "state/ids/lock").unlink()
    (home / "state/ids/lock").mkdir()  # which not even root can open for writing
    assert find_project(repository.rename(home / "second")).state == state
