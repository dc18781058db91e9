"""`doctor --checks` tries the checks with no model, and names the cause of a failure."""

import pytest

pytestmark = pytest.mark.usefixtures("committed")


def test_each_failure_is_explained_by_its_cause(world):
    world.commit({".gitignore": ".env\n"})
    for name in (".env", "~/sibling/lib.txt", "~/notes/list.txt"):
        world.write(name, "x\n")
    world.write("~/tools/cat", "#!/bin/sh\n").chmod(0o755)
    (world.root / "elsewhere.txt").touch()
    world.env["SECRET_KEY"] = "made-up"
    causes = {
        "cat .env": "checks.carry",
        "cat ../sibling/lib.txt": "--add-dir ../sibling",
        f"cat '{world.home}/notes/list.txt'": "which the sandbox hides",
        "cat ~/notes/list.txt": "notes/list.txt, which the sandbox hides",
        f"cat '{world.root}/elsewhere.txt'": "elsewhere.txt, which the sandbox hides",
        f"'{world.home}/tools/cat'": "tools/cat, which the sandbox hides. Pass its folder with --add-dir",
        "node_modules/.bin/cat": "Install the project's dependencies",
        "printenv SECRET_KEY": "the variable SECRET_KEY",
        "/bin/cat nowhere.txt": "Nothing in its output points",
        "no-such-program": "is not installed, or is not on PATH",
        "python3 -c 'import no_such_module'": "A package that it imports",
        "python3 -c \"import socket; socket.create_connection(('127.0.0.1', 9))\"": "connects to a service",
        "echo 'Could not resolve host'; false": "needs the network",
        "echo again >> app.py": "every time that it runs",
    }
    for commands in (list(causes)[:-1], list(causes)[-1:]):
        run = world.copair("doctor", "--checks", "--json", *(f"--check={command}" for command in commands))
        fixes = [row["fix"] for row in run.json["checks"] if row["name"] == "check"]
        for command, fix in zip(commands, fixes, strict=True):
            assert causes[command] in fix
    assert not world.requests


def test_a_plain_failure_is_not_blamed_on_the_sandbox(world):
    run = world.copair("doctor", "--checks", "--check", "grep max app.py")
    assert run.code != 0
    assert "fails in your checkout too" in run.out


def test_the_detected_check_passes_once_its_sibling_is_added(world):
    world.write("~/sibling/lib.txt", "x\n")
    world.commit({"Makefile": "test:\n\tcat ../sibling/lib.txt\n"})
    run = world.copair("doctor", "--checks", "--add-dir", "../sibling")
    assert run.code == 0
    assert "`make test` passed" in run.out


def test_a_virtual_environment_is_named_when_inactive_and_used_when_a_login_shell_has_reset_path(world):
    world.commit({".gitignore": ".venv\n"})
    virtualenv = world.path(".venv")
    assert world.run("python3", "-m", "venv", "--without-pip", virtualenv).code == 0
    world.write(".venv/bin/run-tests", "#!/bin/sh\n").chmod(0o755)
    world.write(next(virtualenv.glob("lib/*/site-packages")) / "installed/__init__.py", "")
    doctor = ("doctor", "--checks", "--json", "--check=run-tests", "--check=python3 -c 'import installed'")

    fixes = [row["fix"] for row in world.copair(*doctor).json["checks"] if row["name"] == "check"]
    assert "`run-tests` is in .venv, which is not active. Run `. .venv/bin/activate`" in fixes[0]
    assert "`installed` is in .venv, which is not active" in fixes[1]

    later_output = world.copair("doctor", "--checks", "--check=run-tests; echo Failed.; false")
    assert "`run-tests` is in .venv" in " ".join(later_output.out.split())
    hidden = world.root / "hidden-tool"
    hidden.touch()
    assert "is in .venv" not in " ".join(world.copair("doctor", "--checks", f"--check={hidden}").out.split())

    assert world.copair(*doctor, VIRTUAL_ENV=str(virtualenv)).code == 0
