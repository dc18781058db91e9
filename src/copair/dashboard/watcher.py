"""Notices when a board or a job changes. One poll serves every listener, and none runs while there is none."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from pathlib import Path

from copair.base import records

SECONDS_BETWEEN_POLLS = 0.15
FileStamp = tuple[int, int, int] | None


class Watcher:
    def __init__(self, probes: Mapping[str, Callable[[], str]]) -> None:
        self._probes = probes
        self._versions: dict[str, str] = {}
        self._listeners: set[asyncio.Event] = set()

    async def run(self) -> None:
        await asyncio.gather(*map(self._poll, self._probes))

    async def versions(self) -> AsyncGenerator[dict[str, str], None]:
        """Yield the versions now and after each change. A slow listener skips only those that are out of date."""
        changed = asyncio.Event()
        self._listeners.add(changed)
        try:
            while True:
                changed.clear()
                yield dict(self._versions)
                await changed.wait()
        finally:
            self._listeners.remove(changed)

    async def _poll(self, name: str) -> None:
        while True:
            if self._listeners:
                version = await asyncio.to_thread(_version, self._probes[name])
                if version != self._versions.get(name):
                    self._versions[name] = version
                    for listener in self._listeners:
                        listener.set()
            await asyncio.sleep(SECONDS_BETWEEN_POLLS)


def file_stamp(path: Path) -> FileStamp:
    """Return a value that changes whenever the file does. It is None for a file that is missing."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size


def _version(probe: Callable[[], str]) -> str:
    """Run a probe. An error counts as a new version, so that the page asks again and shows it."""
    try:
        return probe()
    except Exception as error:
        return f"error-{records.digest(ascii(error))[:8]}"
