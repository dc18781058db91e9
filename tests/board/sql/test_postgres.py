"""A connection to PostgreSQL that breaks during a write."""

from functools import partial

import psycopg
import pytest

from copair.board.sql.connection import WriteNotMade
from copair.board.sql.postgres import Postgres
from tests.chaos.relay import MOMENTS, Relay
from tests.night import add_tasks, night, run_work, states

# A sequence outlasts a rollback, so this ends the connection only the first time that each action is written.
BREAK_EACH_ACTION_ONCE = """
    CREATE SEQUENCE claim; CREATE SEQUENCE offer; CREATE SEQUENCE integrate;
    CREATE FUNCTION break_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF nextval(NEW.action) = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END IF;
        RETURN NEW;
    END $$;
    CREATE TRIGGER breaks BEFORE INSERT ON change FOR EACH ROW
        WHEN (NEW.action IN ('claim', 'offer', 'integrate')) EXECUTE FUNCTION break_once()"""


class BreaksAtCommit(Postgres):
    """Loses its connection at a commit, either before the server has that or before its answer is read."""

    arrives = False

    def rows(self, statement, *values):
        if statement != "COMMIT":
            return super().rows(statement, *values)
        if self.arrives:
            super().rows(statement)
        return super().rows("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5)")


@pytest.fixture
def database(new_database):
    database = BreaksAtCommit(new_database())
    database.rows("CREATE TABLE entry (text TEXT)")
    yield database
    database.close()


def test_a_commit_whose_answer_is_lost_counts_as_made(database):
    database.arrives = True
    with database.transaction(write=True):
        database.rows("INSERT INTO entry VALUES ('once')")
    assert database.rows("SELECT text FROM entry") == [("once",)]


def test_a_commit_that_never_arrived_fails_and_leaves_nothing(database):
    with pytest.raises(WriteNotMade), database.transaction(write=True):
        database.rows("INSERT INTO entry VALUES ('never')")
    assert database.rows("SELECT text FROM entry") == []


def test_a_run_makes_each_interrupted_write_once(world, committed, new_database):
    url = world.env["COPAIR_BOARD_URL"] = new_database()
    add_tasks(world, "a")
    world.script(night())
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(BREAK_EACH_ACTION_ONCE)
        run = run_work(world, COPAIR_LIMITS_RETRY_SECONDS="60")
        actions = [action for (action,) in server.execute("SELECT action FROM change WHERE subject = 'A' ORDER BY seq")]
    assert states(run) == {"A": "integrated"}
    assert run.err.count("trying again in") == 3
    assert actions[1:] == ["claim", "offer", "integrate"]
    assert world.git("rev-list", "--count", f"main..copair/work-{run.job}") == "1"


def test_a_command_makes_its_write_once_wherever_the_connection_breaks(world, new_database):
    with Relay(new_database()) as relay:
        world.env["COPAIR_BOARD_URL"] = relay.url
        world.todo("init")
        breaks = []
        relay.on_break = lambda: breaks.append(True)
        for moment in MOMENTS:
            relay.moment_to_break = partial(next, iter([moment]), None)
            assert world.todo("add", moment).code == 0
        assert len(breaks) == len(MOMENTS)
        assert [task["title"] for task in world.todo("list").json] == list(MOMENTS)
