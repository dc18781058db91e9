"""The dashboard as a server."""

import json
import socket
import subprocess

from tests.dashboard.helpers import Served, dashboard, with_tasks
from tests.world import COPAIR, eventually


def test_it_answers_only_its_own_page_and_only_reads(world):
    with_tasks(world, {})
    with dashboard(world) as served:
        assert "default-src 'none'" in served.request("/").getheader("Content-Security-Policy")
        assert (
            served.request("/api/tasks", Origin=f"http://127.0.0.1:{served.port}", Sec_Fetch_Site="same-origin").status
            == 200
        )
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
    assert refused.code == 2
    assert f"Port {port}" in refused.err
    command = [COPAIR, "dashboard", "--json", "--port", str(port)]
    with subprocess.Popen(command, cwd=world.repo, env=world.env, stdout=subprocess.PIPE, text=True) as process:
        printed = "".join(iter(process.stdout.readline, "}\n")) + "}"
        assert Served(process, json.loads(printed)["url"]).request("/").status == 200
        process.terminate()
    assert json.loads(printed)["url"].startswith(f"http://127.0.0.1:{port}/?token=")
    assert process.returncode == 0


def test_the_demo_moves_by_itself_and_leaves_nothing_behind(world):
    world.env["TMPDIR"] = str(world.write("~/tmp/kept", "").parent)
    with dashboard(world, "--demo") as served:
        first = served.ask("changes")["total"]
        eventually(lambda: served.ask("changes")["total"] > first)
    assert [path.name for path in world.path("~/tmp").iterdir()] == ["kept"]
    assert not world.path(".copair").exists()
    assert not world.path("~/state").exists()
