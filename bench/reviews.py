"""What copair adds to a review."""

import itertools
import sys
import threading
import time
from contextlib import suppress
from functools import partial

import psutil

from bench.measure import Figure, ratio
from copair.testing import Say, Shell
from tests.world import BEFORE, new_world, review

BARE_TURN = {
    "claude": ["claude", "-p", "--output-format", "stream-json", "--verbose"],
    "codex": ["codex", "exec", "--json", "-"],
}
_edits = itertools.count()


def review_one_line(world, *args):
    """Each edit is new, so that no result is reused."""
    world.write("app.py", f"{BEFORE}limit = {next(_edits)}\n")
    return world.copair("review", *args)


def against_a_bare_turn():
    for agent, command in BARE_TURN.items():
        with new_world() as world:
            world.commit({"app.py": BEFORE})
            world.script(lambda request: review() if request.schema else Say("ok"))
            yield ratio(
                f"one-line review / bare turn, {agent}",
                2.5,
                partial(review_one_line, world, "--by", agent),
                partial(world.run, *command, stdin="Hello"),
            )


def in_a_large_repository():
    with new_world() as large, new_world() as tiny:
        tiny.commit({"app.py": BEFORE})
        large.git("init", "-qb", "main")
        large.git("config", "gc.auto", "0")
        large.commit({"app.py": BEFORE, **{f"src/p{i // 50}/m{i}.py": f"value = {i}\n" * 20 for i in range(20_000)}})
        yield ratio(
            "repeat review, 20,000 files / 1 file", 2, lambda: review_one_line(large), lambda: review_one_line(tiny)
        )
        for i in range(2000):
            large.write(f"new/m{i}.py", f"value = {i}\n" * 100)
        yield _peak_memory(large)


def second_review():
    with new_world() as world:
        world.commit({"app.py": BEFORE})
        world.git("checkout", "-qb", "feature")
        module = "".join(f"def scaled_{i:02}(values):\n    return sum(values) * {i:02}\n\n" for i in range(19))
        world.commit({f"src/module_{i}.py": module for i in range(100_000 // len(module) + 1)})
        sizes = []
        for text in (module, module.replace("* 09", "* 90")):
            world.write("src/module_0.py", text)
            world.script(Shell("cat src/module_0.py"), review())
            run = world.review("--by", "codex")
            assert run.code == 0, run.err
            sizes.append(sum(len(prompt.encode()) for prompt in {request.prompt for request in world.requests}))
        first, second = sizes
        detail = f"{second:,} bytes against {first:,}, after a one-line edit to a 100 KB branch"
        yield Figure("second review's prompt / first", second / first, 0.1, detail)


def first_review(files=50_000):
    with new_world() as world:
        world.git("init", "-qb", "main")
        _import_commit(world, {f"src/p{i // 50}/m{i}.py": f"value = {i}\n" * 20 for i in range(files)})
        world.git("reset", "-q", "--hard")
        time.sleep(1)  # git reads a file again and again while the index is of the same second
        world.commit({"app.py": BEFORE})
        copies = (world.home / f"copy-{number}" for number in itertools.count())

        def forget_checkouts():
            """They are moved aside, since a file system creates files more slowly just after it has deleted many."""
            for pool in world.path("~/.cache/copair").glob("*/checkouts"):
                pool.rename(next(copies))

        yield ratio(
            f"first review, {files:,} files / checkout-index",
            3,
            lambda: review_one_line(world, "--by", "codex"),
            lambda: world.run("git", "checkout-index", "--all", f"--prefix={next(copies)}/"),
            rounds=3,
            before=forget_checkouts,
        )


def _import_commit(world, files):
    """Commit files straight into a pack, which is where a clone has them."""
    changes = "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    commit = f"commit refs/heads/main\ncommitter Test <test@example.invalid> 1 +0000\ndata 0\n{changes}"
    world.run("git", "fast-import", "--quiet", stdin=commit)


def listing_jobs():
    with new_world() as world:
        world.commit({"app.py": BEFORE})
        folder = world.job_folder(world.review().job)
        record = (folder / "job.json").read_text()
        for number in range(10_000):
            (copy := folder.with_name(f"20250101-000000-{number:07}")).mkdir()
            (copy / "job.json").write_text(record.replace(folder.name, copy.name))
        yield ratio(
            "jobs list of 10,000 / python -c pass",
            10,
            lambda: world.copair("jobs", "list"),
            lambda: world.run(sys.executable, "-c", "pass"),
            rounds=31,
        )


def _peak_memory(world):
    peak, done = 0, threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.005):
            for process in world.processes():
                with suppress(psutil.Error):
                    rss = process.memory_info().rss
                    if "python" in "".join(process.cmdline()[:1]):  # asked second, as it may just have become an agent
                        peak = max(peak, rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    run = world.review()
    done.set()
    watcher.join()
    parts = run.result["usage"]["turns"]
    return Figure("largest copair process, MB", peak / 1e6, 100, f"2,000 new files in {parts} parts, among 20,000")


BENCHMARKS = (against_a_bare_turn, in_a_large_repository, second_review, first_review, listing_jobs)
