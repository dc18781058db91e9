"""Web pages and jev, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JEV_KEY = "jev-test-key-that-is-never-recorded"


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, to (headers, body), or to a function of the handler."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.fetched, self.asked = {}, [], []
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.judge = lambda state, question: {"type": "noul", "noul": 0.9}

    def environment(self, jev=False):
        keys = {"TYPESAFE_API_KEY": JEV_KEY} if jev else {}
        return {"COPAIR_FETCH_ALLOW": self.address, "TYPESAFE_BASE_URL": self.url, **keys}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.fetched.append(self.path)
        page = self.server.pages.get(self.path)
        with suppress(ConnectionError):
            if callable(page):
                page(self)
            elif isinstance(page, str):
                self.answer(200, {"Content-Type": "text/html"}, page.encode())
            else:
                self.answer(200, *page) if page else self.answer(404, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append({**body, "authorization": self.headers["Authorization"]})
        answers = {name: self.server.judge(body["state"], question) for name, question in body["questions"].items()}
        if "down" in answers.values():
            self.answer(500, {"retry-after-ms": "1"}, json.dumps({"detail": f"bad day, {JEV_KEY}"}).encode())
            return
        reply = {"model": "jev-standin", "usage": {}, "answers": {name: one for name, one in answers.items() if one}}
        self.answer(200, {"Content-Type": "application/json"}, json.dumps(reply).encode())


@contextmanager
def new_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield site
        site.shutdown()
