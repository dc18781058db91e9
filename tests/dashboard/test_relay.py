"""Publishing, to the example relay and to one that the test drives."""

import json
import queue
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.sync.server import serve

from tests.dashboard.helpers import browser_page, dashboard, serving, todo, with_tasks
from tests.world import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/relay.py"


def relay(world, port=0):
    return serving(world, sys.executable, EXAMPLE, "--token-file", world.write("~/token", "right\n"), "--port", port)


def publishing(world, url, token="right"):
    address = f"{url.replace('http', 'ws')}publish"
    return dashboard(world, "--publish", address, "--publish-token-file", world.write("~/own-token", token))


@contextmanager
def scripted_relay(handler, **options):
    with serve(handler, "127.0.0.1", 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.socket.getsockname()[1]}/"


def told(world, words):
    return eventually(lambda: words in world.path("~/server.log").read_text())


def test_the_page_works_through_a_relay_with_no_jobs(world, need):
    with_tasks(world, {})
    job = world.review().job
    with browser_page(world, need("chromium")) as page, relay(world) as public:
        page.goto(f"{public.url}#/board")
        expect(page.get_by_role("alert")).to_contain_text("No dashboard is publishing")
        with publishing(world, public.url) as local:
            expect(page.locator(".row")).to_have_count(1)
            todo(world, "add", "Seen from afar")
            expect(page.locator(".row")).to_have_count(2)
            expect(page.get_by_role("link", name="Jobs")).to_have_count(0)
            assert public.ask("overview") == local.ask("overview")
            assert {public.request(path).status for path in ("/api/jobs", f"/api/job?id={job}")} == {404}
            assert {public.request(f"/api/jobs_{name}").status for name in ("waiting", "spending")} == {404}
            assert job in str(local.ask("export"))
            assert job not in str(public.ask("export"))


def test_it_reconnects_when_the_relay_comes_back(world):
    with_tasks(world, {})
    with relay(world) as first, publishing(world, first.url):
        eventually(lambda: "items" in first.ask("tasks"))
        first.process.terminate()
        first.process.wait()
        with relay(world, first.port) as second:
            eventually(lambda: "items" in second.ask("tasks"))


def test_a_wrong_token_is_reported_and_the_local_page_goes_on(world):
    with_tasks(world, {})
    with relay(world) as public, publishing(world, public.url, token="mistaken") as local:
        told(world, "HTTP 403")
        assert public.request("/api/tasks").status == 503
        assert local.ids() == ["T-1"]
    assert "mistaken" not in world.path("~/server.log").read_text()


def test_the_protocol_survives_nonsense_and_announces_only_boards(world):
    with_tasks(world, {})
    heard = queue.Queue()

    def handler(connection):
        connection.send("nonsense")
        connection.send(json.dumps({"type": "ask", "id": "a", "question": "tasks", "params": {"limit": 1}}))
        for message in connection:
            heard.put(json.loads(message))

    with scripted_relay(handler) as url, publishing(world, url):
        hello, *rest = (heard.get(timeout=30) for _ in range(4))
    assert hello == {"type": "hello", "protocol": 1}
    assert [(one["id"], one["status"]) for one in rest if one["type"] == "answer"] == [(None, 400), ("a", 200)]
    assert [list(one["versions"]) for one in rest if one["type"] == "changed"] == [["project"]]


def test_the_relay_never_gets_the_dashboards_token(world):
    with_tasks(world, {})
    heard = queue.Queue()

    def handler(connection):
        connection.send(json.dumps({"type": "ask", "id": 1, "question": "export"}))
        heard.put([str(connection.request), *(connection.recv() for _ in range(3))])

    with scripted_relay(handler) as url, publishing(world, url) as local:
        assert local.token not in str(heard.get(timeout=30))
    own = world.path("~/state/dashboard-token")
    assert "own token" in world.copair("dashboard", "--publish", "ws://127.0.0.1:1/", "--publish-token-file", own).err


def test_a_redirect_is_not_followed(world):
    def redirect(connection, request):
        response = connection.respond(302, "")
        response.headers["Location"] = "/elsewhere"
        return response if request.path == "/publish" else None

    with scripted_relay(lambda connection: None, process_request=redirect) as url, publishing(world, url):
        told(world, "HTTP 302")


@pytest.mark.parametrize(
    ("address", "token", "said"),
    [
        ("ws://relay.invalid", "right", "in the clear"),
        ("http://127.0.0.1:1", "right", "wss://"),
        ("wss://name:word@127.0.0.1:1", "right", "no password"),
        ("wss://127.0.0.1:1", "\n", "one token"),
        ("wss://127.0.0.1:1", "two\nlines", "one token"),
        ("wss://127.0.0.1:1", None, "must be used together"),
    ],
)
def test_a_bad_address_or_token_is_refused(world, address, token, said):
    token_option = () if token is None else ("--publish-token-file", world.write("~/token", token))
    refused = world.copair("dashboard", "--publish", address, *token_option)
    assert refused.code == 2
    assert said in refused.err
