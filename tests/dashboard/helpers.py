"""Helpers that start a dashboard, fill its board and open its page."""

import json
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.world import COPAIR

expect.set_options(timeout=20_000)


class Served:
    def __init__(self, process, url):
        self.process, self.url = process, url
        self.port = urlsplit(url).port
        self.token = urlsplit(url).query.removeprefix("token=")

    def request(self, path, method="GET", **headers):
        if self.token:
            path += f"{'&' if '?' in path else '?'}token={self.token}"
        return self.request_as_given(path, method, **headers)

    def request_as_given(self, path, method="GET", **headers):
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
    errors = world.path("~/server.log").read_text()
    assert "Traceback" not in errors, errors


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


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)
