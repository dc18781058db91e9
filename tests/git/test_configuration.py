"""Git's own configuration counts however it is supplied."""

import os
import subprocess

import pytest

from copair.agents import drivers
from copair.base.environment import CONFINED_VARIABLE, FULL_PATH_VARIABLE, git_environment
from copair.base.errors import Refused
from copair.base.project import repository_at
from copair.git import snapshot
from copair.git.lines import LineDiffer
from copair.hosts.confined import confine
from copair.workspace.sync import history
from tests.git.repositories import commit, git, isolate, job_store, write


@pytest.fixture
def repo(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    commit(tmp_path / "repo", {"a.py": "a = 1\n"})
    write(tmp_path, {"repo/notes.txt": "private\n", "ignore": "notes.txt\n"})
    return tmp_path / "repo"


@pytest.fixture(params=["GLOBAL", "SYSTEM", "COUNT", "PARAMETERS"])
def configure(request, repo, monkeypatch):
    """Set one of git's settings through each kind of variable."""

    def set_to(key, value):
        file = repo.parent / "chosen"
        file.write_text(history.config_line(key, str(value)))
        variables = {
            "GLOBAL": {"GLOBAL": file},
            "SYSTEM": {"SYSTEM": file, "NOSYSTEM": 0},
            "COUNT": {"COUNT": 1, "KEY_0": key, "VALUE_0": value},
            "PARAMETERS": {"PARAMETERS": f"'{key}'='{value}'"},
        }
        for name, text in variables[request.param].items():
            monkeypatch.setenv(f"GIT_CONFIG_{name}", str(text))

    return set_to


@pytest.fixture
def enter_confined(repo, monkeypatch):
    monkeypatch.chdir(repo)
    monkeypatch.setattr(drivers, "session_id", lambda name: None)
    for name in (CONFINED_VARIABLE, FULL_PATH_VARIABLE, "PATH"):  # so that they are restored
        monkeypatch.setenv(name, os.environ["PATH"])
    return confine


@pytest.mark.parametrize("confined", [False, True])
def test_an_ignored_file_stays_out_of_the_snapshot(repo, configure, confined, request):
    configure("core.excludesFile", repo.parent / "ignore")
    if confined:
        request.getfixturevalue("enter_confined")()
    store = job_store(repo)
    assert store.paths_in(snapshot.of_files(store).tree) == ["a.py"]


def test_a_repository_of_another_user_opens_if_it_is_called_safe(repo, configure, monkeypatch):
    run = subprocess.run

    def as_another_user(command, **options):
        return run(command, **{**options, "env": {**options["env"], "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}})

    monkeypatch.setattr(subprocess, "run", as_another_user)
    with pytest.raises(Refused, match="dubious ownership"):
        repository_at(repo)
    configure("safe.directory", repo)
    assert repository_at(repo).root == repo


def test_a_workspace_ignores_it_too(repo, configure):
    configure("core.excludesFile", repo.parent / "ignore")
    history.recreate(repo.parent / "copy", repository_at(repo), head=None, lfs_storage=repo.parent / "lfs")
    assert "notes.txt" in (repo.parent / "copy/.git/info/exclude").read_text()


def test_copairs_own_settings_still_win(repo, configure):
    configure("core.fsmonitor", "touch ../ran; false")
    snapshot.of_files(job_store(repo))
    history.own_git(repo, "status")
    assert not (repo.parent / "ran").exists()


def test_lines_are_compared_without_it(repo, configure):
    configure("diff.interHunkContext", 9)
    differ = LineDiffer(repo)
    differ.add(0, ["a", "b", "c"], ["x", "b", "z"])
    assert len(differ.edits()[0]) == 2


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_models_command_gets_no_secret_from_it(configure, sandboxed, monkeypatch):
    configure("http.extraHeader", "X-Team: hunter2")
    monkeypatch.setenv("GIT_ASKPASS", "/opt/prints-hunter2")
    assert "hunter2" not in str(drivers.command_environment(sandboxed))


def test_a_sandboxed_command_reads_its_private_configuration(repo, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/opt/gitconfig")
    assert "GIT_CONFIG_GLOBAL" not in drivers.command_environment(sandboxed=True)


def test_git_may_ask_for_a_password_but_is_not_sent_to_another_repository(repo, monkeypatch):
    monkeypatch.setenv("GIT_ASKPASS", "/opt/askpass")
    monkeypatch.setenv("GIT_DIR", "/elsewhere")
    assert git_environment()["GIT_ASKPASS"] == "/opt/askpass"
    assert "GIT_DIR" not in git_environment()


@pytest.mark.parametrize("key", ["filter.mine.clean", "merge.mine.driver"])
def test_confined_refuses_a_program_that_a_model_could_have_named(configure, enter_confined, key):
    configure(key, "touch ran")
    with pytest.raises(Refused, match=key):
        enter_confined()


def test_confined_refuses_a_program_in_an_included_file_of_the_project(repo, enter_confined):
    write(repo, {"shared.gitconfig": history.config_line("filter.mine.clean", "touch ran")})
    git(repo, "config", "--global", "include.path", str(repo / "shared.gitconfig"))
    with pytest.raises(Refused, match=r"shared\.gitconfig"):
        enter_confined()


def test_confined_accepts_a_program_in_the_users_own_configuration(repo, enter_confined):
    git(repo, "config", "--global", "filter.mine.clean", "cat")
    enter_confined()
    assert os.environ[CONFINED_VARIABLE] == "1"
