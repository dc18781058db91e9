"""Paths as users type them, and the state of the checkout in which they do."""

import unicodedata

import pytest

from tests.git.helpers import Repository, reasons

COMPOSED = "src/café.py"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path, monkeypatch)
    repo.commit({"app.js": "1\n", "gone.js": "1\n", COMPOSED: "1\n"})
    return repo


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("APP.js", "app.js"),
        ("GONE.js", "gone.js"),
        ("Src", COMPOSED),
        (DECOMPOSED, COMPOSED),
        ("SRC/CAFÉ.PY", COMPOSED),
        ("*.PY", COMPOSED),
        ("../PROJECT/App.js", "app.js"),
    ],
)
def test_a_path_in_another_case_or_form_finds_its_change(repo, typed, meant):
    repo.sh(f"echo 2 > app.js; echo 2 > {COMPOSED}; rm gone.js")
    assert repo.review(typed).coverage.reviewed == [meant]


def test_whole_files_are_found_in_another_case(repo):
    assert repo.review("SRC", "APP.js", whole_files=True).coverage.reviewed == ["app.js", COMPOSED]


def test_of_two_files_that_differ_by_case_only_the_typed_one_counts(repo):
    repo.sh("echo 2 > app.js; echo 2 > APP.js")
    assert repo.review("app.js").coverage.reviewed == ["app.js"]


def test_a_path_inside_a_nested_repository_is_not_nothing(repo):
    repo.sh("git init -q web; echo 1 > web/page.js")
    request = repo.review("web/page.js")
    assert {*request.coverage.reviewed, *reasons(request)} & {"web", "web/page.js"}


@pytest.mark.parametrize("command", ["rebase", "rebase --apply", "merge", "cherry-pick", "revert"])
def test_a_review_in_the_middle_of_a_command_says_so(repo, command):
    repo.sh("git branch side; echo 2 > app.js; git commit -qam Two; git checkout -q side")
    repo.sh(f"echo 3 > app.js; git commit -qam Three; ! git {command} main")
    assert f"middle of `git {command.split()[0]}`" in repo.review().notices[0]
    repo.sh(f"git {command.split()[0]} --abort")
    assert repo.review().notices == []
