"""The two halves of a change, on real git."""

import subprocess

import pytest

from copair.base.project import find_project
from copair.git.store import Store
from copair.git.trees import edited_tree
from copair.git.update import with_file
from copair.workflows.build.suite.split import split_change
from copair.workspace.check_options import JobChecks

BASE = {
    "app.py": "old\n",
    "tests/test_app.py": "assert one\nassert two\n",
    "tests/data/out.txt": "1\n",
    "qa/all.txt": "1\n",
    "run.sh": "pytest\n",
    "package.json": '{"scripts": {"test": "jest"}}',
    "CMakeLists.txt": "add_library(a a.c)\nadd_test(a)\n",
    "lib.rs": "fn a() {}\n",
}
RUST_TESTS = "\n#[cfg(test)]\nmod tests {\n    fn t() {}\n}\n"


@pytest.fixture
def store(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    monkeypatch.chdir(tmp_path / "repo")
    return Store.create(find_project(), tmp_path / "store")


def tree_of(store, changes):
    """Return the base with these changes, in which None deletes a file."""
    tree = store.empty_tree
    for path, text in (BASE | changes).items():
        tree = with_file(store, tree, path, (text or "").encode())
    return edited_tree(store, tree, add=[], remove=[path for path in changes if changes[path] is None])


def split(store, changes, tests=()):
    checks = JobChecks(60, commands=["sh run.sh app.py"], tests=list(tests))
    return split_change(store, tree_of(store, {}), tree_of(store, {"app.py": "new\n", **changes}), checks)


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"tests/test_app.py": "assert one\n"}, id="edited"),
        pytest.param({"tests/test_app.py": None}, id="deleted"),
        pytest.param({"tests/test_app.py": None, "tests/off.py": BASE["tests/test_app.py"]}, id="renamed"),
        pytest.param({"tests/data/out.txt": "2\n", "tests/test_new.py": "x\n"}, id="a snapshot"),
        pytest.param({"conftest.py": "collect_ignore = ['tests']\n"}, id="a new conftest"),
        pytest.param({"pytest.ini": "[pytest]\n"}, id="new settings"),
        pytest.param({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--co'\n"}, id="a new pyproject"),
        pytest.param({"run.sh": "true\n"}, id="a script"),
        pytest.param({"package.json": '{"scripts": {"test": "true"}}'}, id="package.json"),
        pytest.param({"CMakeLists.txt": "add_library(a a.c)\n"}, id="a build file"),
    ],
)
def test_the_old_tests_are_put_back_beside_the_new_code(store, changes):
    old_tests = split(store, changes).old_tests
    assert old_tests.tree == tree_of(store, {"app.py": "new\n"})
    assert old_tests.files == [next(iter(changes))]


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({}, id="code"),
        pytest.param({"tests/test_new.py": "x\n"}, id="a new test"),
        pytest.param({"package.json": '{"scripts": {"test": "jest"}, "dependencies": {}}'}, id="a dependency"),
        pytest.param({"CMakeLists.txt": "add_library(a a.c b.c)\nadd_test(a)\nadd_test(b)\n"}, id="a longer build"),
    ],
)
def test_a_change_that_leaves_the_old_tests_alone_has_none_to_run(store, changes):
    assert split(store, changes).old_tests is None


def test_the_setting_adds_tests_and_makes_exceptions(store):
    changes = {"qa/all.txt": "2\n", "tests/data/out.txt": "2\n", "run.sh": "true\n"}
    assert split(store, changes, tests=["qa/", "!tests/data/*", "!run.sh"]).old_tests.files == ["qa/all.txt"]


def test_a_new_test_that_a_build_file_names_stays_beside_the_old_ones(store):
    kept = {"app.py": "new\n", "tests/b.c": "x\n", "CMakeLists.txt": BASE["CMakeLists.txt"] + "add_test(tests/b.c)\n"}
    assert split(store, {**kept, "tests/test_app.py": None}).old_tests.tree == tree_of(store, kept)


def test_the_new_tests_are_put_beside_the_old_code_with_what_they_need(store):
    tests = {"tests/test_new.py": "x\n", "tests/conftest.py": "fixture\n", "lib.rs": BASE["lib.rs"] + RUST_TESTS}
    new_tests = split(store, {**tests, "lib.rs": "fn b() {}\n" + RUST_TESTS, "new.py": "x\n"}).new_tests
    assert new_tests.tree == tree_of(store, tests)
    assert new_tests.files == ["lib.rs", "tests/test_new.py"]


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"tests/test_app.py": "assert one\n"}, id="shortened"),
        pytest.param({"tests/test_app.py": None, "tests/test_b.py": BASE["tests/test_app.py"]}, id="renamed"),
        pytest.param({"tests/conftest.py": "fixture\n"}, id="settings"),
    ],
)
def test_a_change_that_adds_no_test_has_none_to_run(store, changes):
    assert split(store, changes).new_tests is None
