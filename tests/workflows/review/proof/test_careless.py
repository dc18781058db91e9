import pytest

from copair.workflows.review.findings import ScriptRun
from copair.workflows.review.proof.careless import missed_the_code, only_reads_source

CHANGED = ["src/app.py", "tool.sh", "data.json"]


@pytest.mark.parametrize(
    "script",
    [
        "grep -q 'if not values' src/app.py",
        "#!/bin/sh\n# the guard's gone\nset -e\nif ! /usr/bin/grep -rq guard src; then exit 1; fi",
        "git diff --quiet",
        "python3 -c 'import app' && grep -q 'if not values' src/app.py",
        "python3 -c 'import app'; git diff --quiet",
        """python3 -c 'assert "guard" in Path("./src/app.py").read_text()'""",
        'test "$(wc -l < src/app.py)" = 4',
        """python3 -c 'assert "guard" in open("src/app.py").read()'""",
        "python3 - <<EOF\nimport inspect, app\nassert 'guard' in inspect.getsource(app.average)\nEOF",
    ],
)
def test_a_script_that_looks_at_the_text_is_recognised(script):
    assert only_reads_source(script, CHANGED)


@pytest.mark.parametrize(
    "script",
    [
        "python3 src/app.py | grep -q 3",
        "./tool.sh | grep -q done",
        ". ./tool.sh && greet | grep -q hello",
        'test "$(sh tool.sh)" = 3',
        '"$TMPDIR/built" | grep -q 3',
        "git init -q x && /bin/sh tool.sh",
        """python3 -c 'import json; json.load(open("data.json"))'""",
        "exit 1",
        """python3 -c 'exec(open("src/app.py").read()); assert average([]) == 0'""",
        """python3 -c 'runpy.run_path(Path("src/app.py"))'""",
        """./tool.sh && python3 -c 'assert open("tool.sh.log").read()'""",
        "python3 src/app.py 2>&1 | grep -q 'usage: src/app.py'",
        "python3 src/app.py | grep -q src/app.py",
        "echo 1 | awk -f sum.awk | grep -q 1",
        "git check-ignore -q build/out",
        'cd "$(mktemp -d)" && git init -q && sh "$OLDPWD/tool.sh" && git diff --quiet',
    ],
)
def test_a_script_that_runs_something_is_run(script):
    assert not only_reads_source(script, CHANGED)


@pytest.mark.parametrize(
    ("code", "output", "missed"),
    [
        (127, "", True),
        (1, "ModuleNotFoundError: No module named 'ap'", True),
        (1, "Error: Cannot find module './ap'", True),
        (1, "t.c:1:10: fatal error: ap.h: No such file or directory", True),
        (101, "error[E0425]: cannot find function `f`", True),
        (1, "TypeError: app._helper is not a function", True),
        (1, "bash: line 1: cd: moved: No such file or directory", True),
        (1, "ZeroDivisionError: division by zero", False),
        (134, "t: t.c:3: main: Assertion `f(0) == 0' failed.", False),
        (0, "No module named x", False),
        (None, "", False),
    ],
)
def test_a_run_that_missed_the_code_is_told_from_one_that_failed(code, output, missed):
    assert missed_the_code(ScriptRun(code, output)) == missed
