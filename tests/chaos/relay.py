"""A relay on loopback to the campaign's PostgreSQL, which can break a connection in the middle of a write."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

_WRITE, _COMMIT, _GOODBYE = b"INSERT INTO change", b"COMMIT\0", b"X"
MOMENTS = ("at the write", "before the commit", "after the commit", "after the answer")


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port_of_server = urlsplit(url).port
        self.url = url.replace(f":{self.port_of_server}/", f":{self.server_address[1]}/")
        self.moment_to_break = lambda: None
        """Asked at each change to the board. It returns one of MOMENTS, or None."""
        self.on_break = lambda: None
        self.clients = set()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def drop_all(self):
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


class _Connection(BaseRequestHandler):
    def handle(self):
        self.server.clients.add(self.request)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port_of_server)) as database:
            for end in (self.request, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._pass_on(self.request, database)
        self.server.clients.discard(self.request)

    def _pass_on(self, client, database):
        moment = None
        while True:
            sender = select.select([client, database], [], [])[0][0]
            if not (data := sender.recv(1 << 16)):
                return
            if sender is database:
                client.sendall(data)
                continue
            if _WRITE in data and not moment:
                moment = self.server.moment_to_break()
            if moment == "at the write" or (moment and _COMMIT in data):
                self._break(client, database, data, moment)
                return
            database.sendall(data)

    def _break(self, client, database, statement, moment):
        if moment.startswith("after"):
            database.sendall(statement)
            answer = database.recv(1 << 16)
        if moment == "after the answer":
            client.sendall(answer)
            if client.recv(1) in (b"", _GOODBYE):  # it had no more to ask
                return
        self.server.on_break()
