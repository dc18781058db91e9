"""Which scripts count as defining the checks."""

import pytest

from copair.workflows.build.suite.paths import scripts_of


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("./run.sh --fast", "run.sh"),
        ("CI=1 bash -e 'my scripts/all.sh'", "my scripts/all.sh"),
        ("make && uv run python tools/all.py | tail", "tools/all.py"),
        ("cd web && node ../all.js", "all.js"),
        ("timeout 60 ./run.sh", "run.sh"),
    ],
)
def test_a_script_that_a_check_runs_is_found(command, script):
    assert script in scripts_of([command], "", lambda path: "")


@pytest.mark.parametrize(
    "command", ["grep -q def app.py", "python -m mypy app.py", "ruff check app.py", "sh -n app.py"]
)
def test_a_file_that_a_check_only_reads_is_no_script(command):
    assert "app.py" not in scripts_of([command], "", lambda path: "")


def test_of_what_a_script_runs_in_turn_only_scripts_for_testing_count():
    files = {
        "web/Makefile": "test:\n\t@sh bin/ci.sh\n",
        "web/bin/ci.sh": "python app.py\n./bin/check-all\nsh bin/ci.sh\n",
        "web/package.json": '{"scripts": {"start": "node server.js", "test": "node run-tests.js"}}',
    }
    found = scripts_of(["make test"], "web", lambda path: files.get(path, ""))
    assert {"web/bin/ci.sh", "web/bin/check-all", "web/run-tests.js"} <= found
    assert not {"web/app.py", "web/server.js"} & found
