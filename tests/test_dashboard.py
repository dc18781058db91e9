"""The dashboard as a server. The helpers and fixtures here also serve the other dashboard tests."""

import json
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.world import COPAIR, eventually

expect.set_options(timeout=20_000)


class Served:
    def __init__(self, process, url):
        self.process, self.url = process, url

    def request(self, path, method="GET", **headers):
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=20)) as connection:
            connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def ask(self, question, **params):
        return json.loads(self.request(f"/api/{question}?{urlencode(params)}").body)

    def ids(self, **params):
        return [task["id"] for task in self.ask("tasks", **params)["items"]]

    @property
    def last_board(self):
        return self.ask("boards")["boards"][-1]["id"]


@contextmanager
def serving(world, *command):
    """A server that prints its address."""
    with world.path("~/server.log").open("a") as log:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=world.repo, env=world.env, stdout=subprocess.PIPE, stderr=log, text=True)
    with process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), world.path("~/server.log").read_text()
            yield Served(process, url)
        finally:
            process.terminate()
    assert "Traceback" not in world.path("~/server.log").read_text()


def dashboard(world, *options):
    return serving(world, COPAIR, "dashboard", *options)


@contextmanager
def browser_page(world, chromium):
    """It fails on a script error, on whatever the page's policy had to block, and on a request to anywhere else."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, env={"HOME": str(world.root)}).new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Failed to load" in message.text or faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
        assert not faults


def todo(world, *words):
    done = world.copair("todo", *words, "--json")
    assert done.code == 0, done.err
    return done.json


def with_tasks(world, *tasks):
    """A new board, on which they are T-1, T-2 and so on."""
    todo(world, "init")
    lines = (json.dumps({"id": f"T-{n}", "title": f"Task {n}", **task}) for n, task in enumerate(tasks, 1))
    todo(world, "import", world.write("~/tasks.jsonl", "\n".join(lines)))


def test_it_answers_only_its_own_page_and_only_reads(world):
    with_tasks(world, {})
    with dashboard(world) as served:
        assert "default-src 'none'" in served.request("/").getheader("Content-Security-Policy")
        assert served.request("/api/tasks", Origin=served.url.rstrip("/"), Sec_Fetch_Site="same-origin").status == 200
        assert served.request("/api/tasks", Host="localhost:9000").status == 200
        foreign = [
            {"Host": "other.example"},
            {"Host": "127.0.0.1.other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "script"},
        ]
        for headers in foreign:
            assert {served.request(path, **headers).status for path in ("/", "/api/tasks", "/api/events")} == {403}
        assert {served.request("/api/tasks", method).status for method in ("POST", "PUT", "DELETE")} == {405}
        assert served.request("/../app.py").status == 404


def test_a_bad_question_is_refused(world):
    with_tasks(world, {})
    with dashboard(world) as served:
        for query in ("limit=0", "limit=9999", "offset=-1", "offset=x", "q=%00", "colour=red"):
            assert served.request(f"/api/tasks?{query}").status == 400
        for path in ("nothing", "task?id=T-9", "tasks?board=x", "tasks?group=x", "rows?table=x", "job?id=.."):
            assert served.request(f"/api/{path}").status == 404


def test_the_port_is_the_one_asked_for_and_a_taken_one_is_refused(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = world.copair("dashboard", "--port", port)
    assert refused.code == 2 and f"Port {port}" in refused.err
    command = [COPAIR, "dashboard", "--json", "--port", str(port)]
    with subprocess.Popen(command, cwd=world.repo, env=world.env, stdout=subprocess.PIPE, text=True) as process:
        printed = "".join(iter(process.stdout.readline, "}\n")) + "}"
        assert Served(process, json.loads(printed)["url"]).request("/").status == 200
        process.terminate()
    assert json.loads(printed)["url"] == f"http://127.0.0.1:{port}/"
    assert process.returncode == 0


def test_search_takes_its_words_literally_and_looks_in_notes(world):
    noted = {"notes": [{"at": None, "who": None, "text": "seen in Safari"}]}
    with_tasks(world, {"title": "100% Éclair"}, {"title": "1000 a_b", "why": "speed"}, {"title": "axb!"} | noted)
    with dashboard(world) as served:
        found = {"100%": ["T-1"], "éclair": ["T-1"], "a_b": ["T-2"], "SPEED 1000": ["T-2"], "safari": ["T-3"]}
        for words, ids in (found | {"b!": ["T-3"], "t-2": ["T-2"], "'": []}).items():
            assert served.ids(q=words) == ids


def test_the_stored_rows_are_every_table_and_column(world):
    with_tasks(world, {}, {"dependencies": ["T-1"]})
    with dashboard(world) as served, closing(sqlite3.connect(world.path(".copair/board.db"))) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert sorted(served.ask("rows")["tables"]) == sorted(tables)
        for table in tables:
            stored, shown = database.execute(f"SELECT * FROM {table}"), served.ask("rows", table=table)
            assert shown["columns"] == [column[0] for column in stored.description]
            assert shown["items"] == [list(row) for row in stored]


def test_it_answers_while_another_process_holds_a_write_transaction(world):
    with_tasks(world, {})
    with closing(sqlite3.connect(world.path(".copair/board.db"))) as writer:
        writer.execute("UPDATE task SET title = 'Half written'")
        with dashboard(world) as served:
            assert served.ask("overview")["ready"][0]["title"] == "Task 1"


@pytest.mark.parametrize("fault", ["damaged", "newer copair"])
def test_a_board_that_cannot_be_read_is_an_error_and_is_left_alone(world, fault):
    with_tasks(world, {})
    file = world.path(".copair/board.db")
    if fault == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("INSERT INTO migration VALUES (99, '')")
    before = file.read_bytes()
    with dashboard(world) as served:
        assert fault in served.ask("tasks")["error"]["message"]
        assert fault in served.ask("export")["boards"][0]["error"]["message"]
    assert file.read_bytes() == before


def test_the_demo_moves_by_itself_and_leaves_nothing_behind(world):
    world.env["TMPDIR"] = str(world.write("~/tmp/kept", "").parent)
    with dashboard(world, "--demo") as served:
        first = served.ask("changes")["total"]
        eventually(lambda: served.ask("changes")["total"] > first)
    assert [path.name for path in world.path("~/tmp").iterdir()] == ["kept"]
    assert not world.path(".copair").exists() and not world.path("~/state").exists()
