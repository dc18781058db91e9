"""A board in PostgreSQL, and a branch that two clones share."""

import psycopg
import pytest

from copair.testing import Silence
from tests.night import add_tasks, is_writing, night, run_work, states, statuses
from tests.pair import pair, role_of, work
from tests.postgres import PASSWORD, free_port
from tests.world import eventually

pytestmark = pytest.mark.usefixtures("committed")


def test_two_clones_drain_one_board_while_a_worker_is_killed(world, new_database):
    world.env |= {"COPAIR_BOARD_URL": new_database(), "COPAIR_WORK_LEASE_SECONDS": "8"}
    world.commit({"list.txt": "start\n"})
    bare, other = world.path("~/team.git"), world.path("~/other clone")
    world.git("clone", "-q", "--bare", ".", bare)
    world.git("remote", "add", "origin", bare)
    world.git("clone", "-q", bare, other)
    add_tasks(world, "a1", "a2", "a3", "hopeless", "d", "e", "f", g="d", h="g", i="e,f", j="a3", k="a1,a2")
    killed = []

    def appending(name):
        usual = pair([work(f"echo {name} >> list.txt")])
        # Both begin on the same tip, so that they do conflict.
        return lambda request: (eventually(lambda: all(map(began, ("a1", "a2")))), usual(request))[1]

    def began(name):
        return any(is_writing(request, name) for request in list(world.requests))

    a3 = night()
    special = {"a1": appending("a1"), "a2": appending("a2"), "a3": lambda r: a3(r) if killed else Silence()}
    world.script(night(hopeless=pair([work({"broken": "yes\n"})]), **special))
    options = ["--remote", "origin", "--branch", "team", "--check", "test ! -e broken", "--rounds", "2", "--background"]
    runs = {run_work(world, *options, cwd=clone).job: clone for clone in (world.repo, other)}

    eventually(lambda: began("a3"), seconds=120)
    victim = world.todo("show", "A3").json["holder"].removeprefix("work:")
    killed.append(world.worker(victim).kill())
    for job, clone in runs.items():
        eventually(lambda: world.jobs("wait", job, "--timeout", "60", cwd=clone).json["gate"], seconds=400)  # noqa: B023

    finished = sorted(name for name, status in statuses(world).items() if status == "integrated")
    on_branch = world.git("log", "--reverse", "--format=%(trailers:key=Task,valueonly)", "main..team", cwd=bare).split()
    # As one string, which pytest prints whole.
    reports = "\n".join(world.copair("jobs", "show", job, cwd=clone).out for job, clone in runs.items())
    assert len(finished) == 11, reports
    assert sorted(on_branch) == finished, reports
    assert on_branch.index("D") < on_branch.index("G") < on_branch.index("H")
    assert sorted(world.git("show", "team:list.txt", cwd=bare).split()) == ["a1", "a2", "start"]
    assert "conflicts with yours" in world.sent
    assert "checks fail" in world.todo("show", "HOPELESS").json["blocked"]
    records = [path for path in world.path("~/state").rglob("*") if path.is_file()]
    assert not [path for path in records if PASSWORD.encode() in path.read_bytes()]
    assert PASSWORD not in world.sent

    assert world.todo("sync").json["closed"] == []
    world.git("fetch", "-q", "origin")
    world.git("merge", "-q", "--squash", "origin/team")
    world.git("commit", "-q", "--no-edit")
    assert sorted(world.todo("sync").json["closed"]) == finished


def test_a_task_whose_run_died_is_offered_again(world, new_database):
    world.env |= {"COPAIR_BOARD_URL": new_database(), "COPAIR_WORK_LEASE_SECONDS": "2"}
    add_tasks(world, "a")
    world.script(Silence())
    job = run_work(world, "--background").job
    eventually(lambda: world.requests)
    world.kill_everything()
    assert eventually(lambda: world.todo("next", "--claim", "--as", "me").json["task"])["holder"] == "me"

    del world.env["COPAIR_BOARD_URL"]
    assert "has moved to postgresql://" in world.jobs("resume", job).err


def test_a_run_outlasts_a_database_that_is_away_for_a_while(world, new_database):
    world.env["COPAIR_BOARD_URL"] = url = new_database()
    server, _, name = url.rpartition("/")
    add_tasks(world, "a")
    usual = night()
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:

        def script(request):
            if role_of(request) == "reviewer":
                admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            return usual(request)

        world.script(script)
        job = run_work(world, "--parallel", "1", "--background").job
        eventually(lambda: "cannot be used" in world.copair("jobs", "wait", job, "--timeout", "1").err)
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert states(world.jobs("wait", job)) == {"A": "integrated"}


def test_a_tip_that_is_only_half_fetched_is_fetched_again(world):
    bare, other = world.path("~/team.git"), world.path("~/other")
    world.git("clone", "-q", "--bare", ".", bare)
    world.git("remote", "add", "origin", bare)
    world.git("clone", "-q", bare, other)
    world.write("~/other/theirs.txt", "theirs\n")
    for command in (["add", "."], ["commit", "-qm", "Theirs"], ["push", "-q", "origin", "HEAD:team"]):
        world.git(*command, cwd=other)
    # A fetch writes the commit before its files.
    commit = world.run("git", "cat-file", "commit", "HEAD", cwd=other).out
    assert world.run("git", "hash-object", "-w", "-t", "commit", "--stdin", stdin=commit).code == 0
    add_tasks(world, "a")
    world.script(night())
    assert states(run_work(world, "--remote", "origin", "--branch", "team")) == {"A": "integrated"}


def test_a_claim_passes_over_a_locked_row(world, new_database):
    world.env["COPAIR_BOARD_URL"] = url = new_database()
    add_tasks(world, "a", "b")
    with psycopg.connect(url) as outsider:
        outsider.execute("SELECT 1 FROM task WHERE id = 'A' FOR UPDATE")
        assert world.todo("next", "--claim").json["task"]["id"] == "B"


def test_export_and_import_move_a_board_either_way(world, new_database):
    add_tasks(world, "a", b="a")
    world.todo("edit", "A", "--note", "100% ¿qué?", "--points", "3")
    export = world.copair("todo", "export").out
    config = world.write("~/.config/copair/config.toml", f'[board]\nurl = "{new_database()}"\n')
    assert "no board" in world.todo("list").err
    world.todo("init")
    world.todo("import", "-", stdin=export)
    assert world.copair("todo", "export").out == export
    assert PASSWORD not in world.copair("config").out
    assert "empty database" in world.todo("restore").err
    config.write_text(f'[board]\nurl = "{new_database()}"\n')
    assert world.todo("restore").code == 0
    assert world.copair("todo", "export").out == export
    config.unlink()
    world.todo("init", "--move-back")
    world.todo("import", "-", stdin=export)
    assert world.copair("todo", "export").out == export


@pytest.mark.parametrize("password", [PASSWORD, f"x@{PASSWORD}", f"{PASSWORD}%zz"])
def test_a_database_that_is_down_is_no_empty_board(world, password):
    world.env["COPAIR_BOARD_URL"] = f"postgresql://team:{password}@127.0.0.1:{free_port()}/board"
    for run in (world.todo("list"), world.todo("next"), run_work(world)):
        assert run.code in (1, 2)
        assert "board" in run.error["message"]
        assert PASSWORD not in run.out + run.err
