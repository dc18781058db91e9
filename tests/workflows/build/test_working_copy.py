"""A build's workspace: its set-up, its checks, and what is and is not part of the work."""

import sys

import pytest

from copair.testing import Shell, Silence
from tests.pair import GUARDED, build, pair, reserved_workspaces, turns_of, work, write
from tests.world import eventually

pytestmark = pytest.mark.usefixtures("committed")
DONE = work({"app.py": GUARDED})


def test_with_go_a_check_that_fails_at_the_start_asks_nothing(world):
    world.script(pair([DONE]))
    assert build(world, "--check", "grep max app.py", "--go").result["outcome"] == "converged"


def test_setup_has_the_network_and_what_it_makes_is_no_part_of_the_work(world):
    setup = f"bash -c ': <>/dev/tcp/127.0.0.1/{world.model.server_port}' && echo x > installed && echo junk >> app.py"
    world.script(pair([work("echo more >> app.py")]))
    run = build(world, "--setup", setup, "--check", "test -f installed && ! grep junk app.py")
    assert run.result["outcome"] == "converged"
    assert run.result["changed"] == ["app.py"]
    assert "exit 9" in build(world, "--setup", "exit 9").error["message"]


def test_after_a_change_to_a_manifest_setup_is_the_users_decision(world):
    log = world.home / "setups"
    world.script(pair([work({"package.json": "{}"})]))
    run = build(world, "--scope", "package.json", "--setup", f"echo ran >> '{log}'")
    assert "package.json" in run.json["gate"]["question"]
    assert log.read_text() == "ran\n"
    assert world.copair("approve", run.job, "--json").result["outcome"] == "converged"
    assert log.read_text() == "ran\nran\n"


def test_carried_files_reach_the_checks_alone_and_are_masked(world):
    world.commit({".gitignore": ".env.test\ncache/\n"})
    world.write(".env.test", "DATABASE='plain-canary'\n")
    world.write("~/.config/copair/config.toml", '[checks]\ncarry = [".env.test"]\n')
    world.script(pair([work(f"cat .env.test cache/copy '{world.repo}/.env.test'; echo x >> app.py")]))
    run = build(world, "--check", "mkdir -p cache; cp .env.test cache/copy; grep canary .env.test")
    assert run.result["checks"][0]["output"] == "DATABASE='[masked]'"
    assert "plain-canary" not in world.sent
    assert not any(
        b"plain-canary" in path.read_bytes() for path in world.job_folder(run.job).rglob("*") if path.is_file()
    )


def test_an_ignored_file_cannot_make_a_check_pass(world):
    world.commit({".gitignore": "*.local\n"})
    world.script(pair([work({"app.py": GUARDED, "needed.local": "x"}), work()]))
    run = build(world, "--check", "test -f needed.local", "--go")
    assert run.result["outcome"] == "checks_failing"
    assert "needed.local" in turns_of(world, "implementer")[1].prompt


def test_a_commit_in_the_workspace_changes_nothing(world):
    world.configure_codex('sandbox_mode = "danger-full-access"')
    world.script(pair([work(write({"app.py": GUARDED}) + "; git commit -qam Mine && echo COMMITTED_$?")]))
    run = build(world, "--implementer", "codex", "--unrestricted")
    assert "COMMITTED_0" in world.sent
    assert world.copair("approve", run.job).code == 0
    assert world.path("app.py").read_text() == GUARDED
    assert "Mine" not in world.git("log", "--all")


def test_a_test_that_the_implementer_wrote_cannot_write_to_the_home_folder(world):
    world.script(pair([work({"app.py": f"open('{world.home}/escaped', 'w')\n"}), work()]))
    assert build(world, "--check", "python3 app.py").result["outcome"] == "checks_failing"
    assert not world.path("~/escaped").exists()


def test_checks_never_pass_on_the_users_code(world):
    world.script(pair([work({"app.py": "raise SystemExit(1)\n"}), work()]))
    editable = f"cd / && PYTHONPATH='{world.repo}' python3 -c 'import app'"
    assert build(world, "--check", editable, "--go").result["outcome"] == "checks_failing"


@pytest.mark.parametrize("args", [[], ["--checks-outside-sandbox"]])
def test_an_editable_install_is_tested_from_the_workspace(world, args):
    world.commit({".gitignore": ".venv/\n", "src/lib.py": "WORKS = True\n"})
    world.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(world.repo.glob(".venv/lib/*/site-packages")) / "lib.pth").write_text(f"{world.repo}/src\n")
    world.script(pair([work({"src/lib.py": "WORKS = False\n"}), work()]))
    check = f"'{world.repo}/.venv/bin/python' -c 'import lib; assert lib.WORKS'"
    assert build(world, "--scope", "src/", "--check", check, *args).result["outcome"] == "checks_failing"


def test_what_setup_generated_survives_being_regenerated(world):
    world.commit({".gitignore": "gen/\n"})
    world.script(pair([work("echo changed > gen/version; echo x >> app.py")]))
    run = build(world, "--setup", "mkdir gen; echo made > gen/version", "--check", "grep made gen/version")
    assert run.result["outcome"] == "converged"


def test_a_killed_implementer_goes_on_from_the_files_that_it_left(world):
    world.script(Shell("echo half >> app.py; touch begun; sleep 100"), Silence())
    job = build(world, "--background").job
    eventually(lambda: any((root / "begun").exists() for root in reserved_workspaces(world)))
    world.kill_everything()
    world.script(pair([work("rm begun")]))
    result = world.jobs("resume", job).result
    assert result["outcome"] == "converged"
    assert result["changed"] == ["app.py"]
