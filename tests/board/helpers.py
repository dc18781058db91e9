"""Helpers for the tests of the board."""

import sqlite3
from contextlib import closing


def added(todo, *args):
    run = todo("add", *args)
    assert run.code == 0, run.err
    return run.json["id"]


def exported(world):
    return world.copair("todo", "export").out


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
