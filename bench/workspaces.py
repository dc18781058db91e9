"""What a workspace and the sandbox cost. Workspaces are timed in process, since a job's turns would drown them."""

import itertools
import os
import shutil
import sys
import time
from contextlib import contextmanager
from unittest import mock

from bench.measure import Figure, ratio
from copair.base import records
from copair.base.project import find_project
from copair.config.model import ExtraPermissions
from copair.git import snapshot
from copair.git.store import Store
from copair.jobs.folder import JobFolder, Limits, Record
from copair.jobs.job import Job
from copair.testing import Say, Shell
from copair.workspace import pruning, shells
from copair.workspace.check_options import JobChecks
from copair.workspace.checks import check_tree
from copair.workspace.workspaces import Workspaces
from tests.pair import build, pair, work
from tests.world import BEFORE, Run, new_world

DONE = Run(0, "", "")
_numbers = itertools.count()


@contextmanager
def workspaces_of(world, *commands):
    """The workspaces of a job that does nothing else."""
    with mock.patch.dict(os.environ, world.env, clear=True):
        project = find_project(world.repo)
        folder = JobFolder.create(project)
        records.write(folder.record_file, Record(folder.id, "build", "", str(project.root), time.time(), Limits()))
        Store.create(project, folder.store)
        head = world.git("rev-parse", "HEAD"), "main"
        checks = JobChecks(timeout_seconds=600, commands=list(commands))
        with Workspaces(Job(folder, project), project, head, checks, ExtraPermissions()) as workspaces:
            yield workspaces


def copying_a_checkout():
    with new_world() as world:
        world.commit({"app.py": BEFORE, ".gitignore": "node_modules/\n"})
        for i in range(20_000):
            world.write(f"node_modules/p{i // 40}/d{i // 10 % 4}/m{i}.js", f"exports.value = {i};\n" * (20 + i % 400))
        tree = world.git("rev-parse", "HEAD^{tree}")
        with workspaces_of(world) as workspaces:

            def workspace():
                with workspaces.clean(tree, lambda: None) as made:
                    shells.in_workspace(made, sandboxed=True, secrets=[], on_tick=lambda: None)
                return DONE

            def copy():
                return world.run("cp", "-a", world.repo, world.root / "copy")

            def remove_copy():
                shutil.rmtree(world.root / "copy", ignore_errors=True)

            def remove_both():
                remove_copy()
                pruning.remove_idle(workspaces.project)

            yield ratio("first workspace / cp -a, 20,000 files", 2, workspace, copy, rounds=5, before=remove_both)
            yield ratio("pooled workspace / cp -a, 20,000 files", 0.5, workspace, copy, rounds=5, before=remove_copy)


def a_second_check():
    command = "cmake --build build && ctest --test-dir build"
    body = "".join(f"int f{{0}}_{k}(int x) {{{{ return x * {k} + {{0}}; }}}}\n" for k in range(150))
    with new_world() as world:
        files = {f"m{i}.c": body.format(i) for i in range(40)}
        files["main.c"] = "int main(void) { return 0; }\n"
        files["CMakeLists.txt"] = (
            "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nenable_testing()\n"
            f"add_executable(t {' '.join(files)})\nadd_test(t t)\n"
        )
        world.commit({**files, ".gitignore": "build/\n"})
        world.run("sh", "-c", f"cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && {command}")
        world.git("clone", "-q", world.repo, twin := world.home / "twin")
        world.run("sh", "-c", f"cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && {command}", cwd=twin)
        start = world.git("rev-parse", "HEAD^{tree}")
        with workspaces_of(world, command) as workspaces:
            assert check_tree(workspaces, "before", start)[0].passed
            edited = Store(find_project(twin), workspaces.store.folder)
            trees = []

            def edit():
                (twin / "m0.c").write_text(f"{files['m0.c']}int edit = {next(_numbers)};\n")
                trees.append(snapshot.of_files(edited).tree)

            def check():
                assert check_tree(workspaces, f"check-{len(trees)}", trees[-1], start)[0].passed
                return DONE

            def rebuild():
                return world.run("sh", "-c", command, cwd=twin)

            yield ratio("second check / the same rebuild, CMake", 2, check, rebuild, rounds=9, before=edit)


def what_run_adds():
    """Timed between the model's requests, in a real turn."""
    calls = 60
    with new_world() as world:
        world.commit({"app.py": BEFORE})

        def seconds_per_call(command):
            times = []

            def script(request):
                times.append(time.perf_counter())
                return Shell(command) if request.calls_this_turn < calls else Say("Done.")

            world.script(script)
            assert world.ask("Go.", "--worktree", "--agent", "claude").code == 0
            return _median([later - earlier for earlier, later in itertools.pairwise(times[1:])])

        def seconds_for(*command):
            times = []
            for _ in range(calls):
                started = time.perf_counter()
                world.run(*command)
                times.append(time.perf_counter() - started)
            return _median(times)

        # A command that the tool refuses makes the same round trip, and starts nothing.
        added = seconds_per_call("true") - seconds_per_call("true\0") - seconds_for("bash", "-c", "true")
        start = seconds_for(sys.executable, "-c", "pass")
        yield Figure(
            "what `run` adds / python -c pass", added / start, 3, f"{added * 1000:.0f} ms against {start * 1000:.0f} ms"
        )


def disk_after_ten_builds():
    with new_world() as world:
        world.commit({"app.py": BEFORE, ".gitignore": "node_modules/\n"})
        for i in range(2000):
            world.write(f"node_modules/p{i // 40}/m{i}.js", f"exports.value = {i};\n" * 400)
        sizes = []
        for number in range(10):
            world.script(pair([work(f"echo 'x = {number}' >> app.py")]))
            assert world.copair("approve", build(world, "--check", "test -d node_modules").job).code == 0
            sizes.append(int(world.run("du", "-skc", world.pool, world.path("~/.cache")).out.split()[-2]))
        yield Figure(
            "disk after ten builds / after one", sizes[-1] / sizes[0], 1.01, f"{sizes[-1]:,} KB against {sizes[0]:,} KB"
        )


def _median(values):
    return sorted(values)[len(values) // 2]


BENCHMARKS = (copying_a_checkout, a_second_check, what_run_adds, disk_after_ten_builds)
