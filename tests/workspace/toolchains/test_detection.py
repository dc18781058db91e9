"""Which test command and which install command a project's files lead to."""

import json
import subprocess

import pytest

from copair.base.project import find_project
from copair.git import snapshot
from copair.git.store import Store
from copair.workspace.toolchains import detection
from tests.pair import GUARDED, build, headline, pair, work

NODE = json.dumps({"scripts": {"test": "node t.js"}})
PYTEST = "[tool.pytest.ini_options]\n"
CTEST = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error"


@pytest.fixture
def tree_of(tmp_path, monkeypatch):
    """Return a function that writes files, and gives the store and the tree that holds them."""
    monkeypatch.setenv("COPAIR_STATE_DIR", str(tmp_path / "state"))
    root = tmp_path / "project"
    subprocess.run(["git", "init", "-q", root], check=True)
    store = Store.create(find_project(root), tmp_path / "store")

    def write(files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return store, snapshot.of_files(store).tree

    return write


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "all test: x\n", "package.json": NODE}, "make test"),
        ({"Makefile": "check:\n"}, "make check"),
        ({"Makefile": "test := 1\nall:\n"}, None),
        ({"package.json": NODE}, "npm test"),
        ({"package.json": NODE, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"packageManager": "yarn@4", "scripts": {"test": "x"}}'}, "yarn test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "broken"}, None),
        ({"pyproject.toml": PYTEST, "uv.lock": ""}, "uv run pytest"),
        ({"pyproject.toml": PYTEST, "poetry.lock": ""}, "poetry run pytest"),
        ({"tests/test_a.py": "", ".venv/pyvenv.cfg": ""}, ".venv/bin/python -m pytest"),
        ({"tests/test_a.py": "", "tox.ini": "[tox]\n"}, "tox"),
        ({"Cargo.toml": ""}, "cargo test"),
        ({"go.mod": ""}, "go test ./..."),
        ({"CMakeLists.txt": "enable_testing()\n"}, CTEST),
        ({"pom.xml": ""}, "mvn test"),
        ({"build.gradle.kts": "", "gradlew": ""}, "./gradlew test"),
    ],
)
def test_the_test_command_follows_from_the_files(tree_of, files, command):
    assert detection.test_command(*tree_of(files), "") == (command and (command, ""))


@pytest.mark.parametrize(("folder", "found"), [("web/src", ("npm test", "web")), ("docs", ("go test ./...", ""))])
def test_the_nearest_folder_with_a_test_command_counts(tree_of, folder, found):
    files = {"go.mod": "", "web/package.json": NODE, "web/src/a.js": "", "docs/a.md": ""}
    assert detection.test_command(*tree_of(files), folder) == found


@pytest.mark.parametrize(
    ("edit", "installs"), [({"scripts": {"test": "x"}}, False), ({"devDependencies": {"a": "1"}}, True)]
)
def test_only_a_change_of_dependencies_needs_an_install(tree_of, edit, installs):
    _, before = tree_of({"package.json": "{}"})
    store, after = tree_of({"package.json": json.dumps(edit)})
    assert detection.changes_dependencies(store, before, after, "package.json") == installs


def test_a_detected_check_is_named_and_blocks_from_inside_the_sandbox(world, committed):
    world.commit({"Makefile": f"test:\n\t-touch '{world.home}/outside'\n\t! grep max app.py\n"})
    world.script(pair([work({"app.py": GUARDED})]))
    run = build(world, "--rounds", "1", "--checks-outside-sandbox")
    assert run.result["outcome"] == "checks_failing"
    assert "`make test`" in run.result["notices"][0]
    assert not world.path("~/outside").exists()


def test_a_detected_check_that_fails_before_any_edit_is_tolerated(world, committed):
    world.commit({"Makefile": "test:\n\tfalse\n"})
    world.script(pair([work({"app.py": GUARDED})]))
    run = build(world)
    assert run.result["outcome"] == "converged"
    assert [(check["passed"], check["tolerated"]) for check in run.result["checks"]] == [(False, True)]
    assert "`make test` still fails" in headline(world, run.job)


def test_with_no_check_the_headline_says_that_nothing_ran(world, committed):
    world.commit({"Makefile": "test:\n\tfalse\n"})
    world.script(pair([work({"app.py": GUARDED})]))
    run = build(world, "--no-check")
    assert run.result["checks"] == []
    assert "No check was run" in headline(world, run.job)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"pyproject.toml": PYTEST, "uv.lock": ""}, ("uv run pytest", "")),
        ({"tests/pytest.ini": "", "tests/.venv/pyvenv.cfg": "", "go.mod": ""}, (".venv/bin/python -m pytest", "tests")),
    ],
)
def test_a_folder_of_tests_is_no_project_unless_it_is_set_up_as_one(tree_of, files, found):
    assert detection.test_command(*tree_of({"tests/conftest.py": "", **files}), "tests") == found


@pytest.mark.parametrize("name", ["tests/unit/test_a.py", "test/a_test.py"])
def test_pytests_files_are_found_at_any_depth(tree_of, name):
    files = {name: "", ".venv/pyvenv.cfg": ""}
    assert detection.test_command(*tree_of(files), "") == (".venv/bin/python -m pytest", "")


def test_a_configured_cmake_build_comes_before_a_makefile(tree_of):
    files = {"Makefile": "test:\n", "CMakeLists.txt": "enable_testing()\n", "out/CMakeCache.txt": ""}
    assert "ctest --test-dir out" in detection.test_command(*tree_of(files), "")[0]


def test_a_new_dependency_with_no_install_command_is_named(world, committed):
    world.commit({"Gemfile": ""})
    world.script(pair([work({"Gemfile": "gem 'rake'\n"})]))
    assert "--setup COMMAND" in " ".join(build(world, "--scope", "Gemfile").result["notices"])
