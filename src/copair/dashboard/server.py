"""Runs the dashboard until it is interrupted."""

import asyncio
import signal
import socket
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from copair.base.project import Project
from copair.board import lifecycle
from copair.dashboard import boards, demo_jobs, jobs
from copair.dashboard.app import create_app
from copair.dashboard.demo import DemoBoard
from copair.dashboard.files import FileBoard
from copair.dashboard.questions import Questions
from copair.dashboard.relay import Relay, publish
from copair.dashboard.sources import BoardSource, ProjectBoard
from copair.dashboard.watcher import Watcher


@contextmanager
def opened(project: Project | None, files: Mapping[Path, Path | None]) -> Iterator[tuple[list[BoardSource], Project]]:
    """Open the boards to show, and yield them with the project whose jobs are shown.

    With no project, the demo's board comes first. A file that is no board is refused here, before any page.
    """
    for stopping in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stopping) != signal.SIG_IGN:
            signal.signal(stopping, signal.default_int_handler)  # so that the copies are removed
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="copair-dashboard-")))
        sources: list[BoardSource] = []
        if project is None:
            sources.append(DemoBoard(scratch / "demo.db"))
            project = demo_jobs.create(scratch)
        elif lifecycle.exists(project) or not files:
            sources.append(ProjectBoard(project))
            # To copy a file that this process has open as a database would drop its locks.
            files = {path: tool for path, tool in files.items() if path != lifecycle.board_file(project).resolve()}
        for path, tool in files.items():
            board = stack.enter_context(closing(FileBoard(path, tool, scratch)))
            sources.append(board)
            with board.view():
                pass
        yield sources, project


def serve(
    listener: socket.socket,
    token: str,
    sources: Sequence[BoardSource],
    project: Project,
    relay: Relay | None,
    tell: Callable[[str], None],
) -> None:
    probes: dict[str, Callable[[], str]] = {source.id: source.version for source in sources}
    board_ids = list(probes)
    probes["jobs"] = partial(jobs.version, project)
    watcher = Watcher(probes)
    config = uvicorn.Config(
        create_app(_local_questions(sources, project), watcher, token),
        lifespan="off",
        ws="none",
        log_level="critical",
        access_log=False,  # each address holds the token
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    background = [watcher.run(), *(source.play() for source in sources if isinstance(source, DemoBoard))]
    if relay:
        background.append(publish(relay, boards.questions(sources), watcher, board_ids, tell))
    with suppress(KeyboardInterrupt):
        asyncio.run(_until_one_ends([_run_uvicorn(config, listener), *background]))


def _local_questions(sources: Sequence[BoardSource], project: Project) -> Questions:
    """Return the questions for this machine's own page, which include those about jobs."""
    return {
        **boards.questions(sources),
        **jobs.questions(project),
        "boards": lambda params: boards.listing(sources) | {"jobs": True},
        "export": lambda params: boards.export(sources) | {"jobs": jobs.export(project)},
    }


async def _run_uvicorn(config: uvicorn.Config, listener: socket.socket) -> None:
    # After it has shut down, uvicorn raises the signal again. asyncio would log that as this task's error.
    with suppress(KeyboardInterrupt):
        await uvicorn.Server(config).serve([listener])


async def _until_one_ends(parts: Sequence[Coroutine[None, None, None]]) -> None:
    ended, _ = await asyncio.wait(map(asyncio.create_task, parts), return_when=asyncio.FIRST_COMPLETED)
    for task in ended:
        task.result()
