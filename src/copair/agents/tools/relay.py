"""`relay.py SOCKET` joins an agent's MCP client to the server inside the job's worker.

An agent starts it at every turn and waits for it, so it imports only modules that are built into Python.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import select
import sys

# The last line when the agent ends the relay. Without it, the server knows that the relay died.
GOODBYE = b"goodbye\n"


def main(address: str) -> None:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(address)

    def leave(*_: object) -> None:
        try:
            connection.sendall(b"\n" + GOODBYE)
        finally:
            os._exit(0)

    for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM):
        _signal.signal(number, leave)
    try:
        _copy({0: connection.fileno(), connection.fileno(): 1})
    finally:
        leave()


def _copy(destinations: dict[int, int]) -> None:
    """Copy from each file descriptor to its destination, until one of them ends."""
    while True:
        for source in select.select(list(destinations), [], [])[0]:
            data = os.read(source, 1 << 16)
            if not data:
                return
            while data:
                written = os.write(destinations[source], data)
                data = data[written:]


if __name__ == "__main__":
    main(sys.argv[1])
