"""`relay.py SOCKET` joins an agent's MCP client to the server inside the job's worker.

An agent starts it at every turn and waits for it, so it imports only modules that are built into Python.
"""

import _socket
import os
import select
import sys

connection = _socket.socket(_socket.AF_UNIX)
connection.connect(sys.argv[1])
destinations = {0: connection.fileno(), connection.fileno(): 1}
while True:
    for source in select.select(list(destinations), [], [])[0]:
        if not (data := os.read(source, 1 << 16)):
            sys.exit()
        while data:
            data = data[os.write(destinations[source], data) :]
