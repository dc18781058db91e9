"""A real PostgreSQL in a scratch folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

from tests.world import eventually

PASSWORD = "pw-of-the-board"
_FOLDERS = ("usr/lib/postgresql/*", "opt/homebrew/opt/postgresql@*", "usr/local/opt/postgresql@*")
_INSTALLED = [str(path) for folder in _FOLDERS for path in Path("/").glob(f"{folder}/bin/initdb")]
PLACES = ("initdb", *sorted(_INSTALLED, reverse=True))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def new_server(initdb):
    """A function that gives the URL of a new, empty database."""
    port, numbers = free_port(), count()
    url = f"postgresql://team:{PASSWORD}@127.0.0.1:{port}/"
    with tempfile.TemporaryDirectory(prefix="copair-postgres-", dir="/var/tmp") as folder:
        options = {"cwd": folder, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.getuid() == 0:  # it refuses to run as root
            shutil.chown(folder, options.setdefault("user", "nobody"))
        Path(folder, "password").write_text(PASSWORD)
        layout = ["-D", "data", "-U", "team", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, *layout], check=True, **options)
        serving = ["-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with subprocess.Popen([Path(initdb).resolve().with_name("postgres"), *serving], **options) as server:
            try:
                with eventually(lambda: _connection(url + "postgres")) as admin:

                    def new_database():
                        admin.execute(f"CREATE DATABASE {(name := f'board{next(numbers)}')}")
                        return url + name

                    yield new_database
            finally:
                server.send_signal(2)  # a fast shutdown


def _connection(url):
    try:
        return psycopg.connect(url, autocommit=True)
    except psycopg.OperationalError:
        return None
