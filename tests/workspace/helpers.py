"""Small projects, each set up with its real toolchain as its developer would have it."""

import json
import os
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from copair.base import records
from copair.base.project import find_project
from copair.config.model import ExtraPermissions
from copair.git.store import Store
from copair.jobs.folder import JobFolder, Limits, Record
from copair.jobs.job import Job
from copair.workspace.apply import checkout_state
from copair.workspace.workspaces import Workspaces, release
from copair.workspace.writer import WorkspaceWriter

TOOLS = Path(sys.prefix)
PYTHON_TEST = (
    "import unittest, shop\n\nclass T(unittest.TestCase):\n    def test(self):\n        assert shop.PRICE == 1\n"
)


class Project(NamedTuple):
    check: str
    file: str
    good: str
    bad: str


def sh(world, script, **options):
    done = world.run("sh", "-ec", script, **options)
    assert done.code == 0, done.out + done.err


def put_on_path(world, program):
    (world.bin / Path(program).name).symlink_to(Path(program).resolve())


def with_node(world, need, *programs):
    for program in (need("node"), need("npm"), *programs):
        put_on_path(world, program)


def uv_project(world, need):
    """Its build backend is a wheel from an index, so that uv needs its cache to rebuild it."""
    put_on_path(world, need(str(TOOLS / "bin/uv")))
    manifest = (
        '[project]\nname = "shop"\nversion = "1"\ndescription = "A shop."\n'
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    )
    files = {"pyproject.toml": manifest, "src/shop/__init__.py": "PRICE = 1\n", "test_shop.py": PYTHON_TEST}
    world.commit({**files, ".gitignore": "__pycache__/\nuv.lock\n"})
    with package_index(world.root / "index", "flit_core") as index:
        world.env |= {"UV_PYTHON": os.path.realpath(sys.executable), "UV_DEFAULT_INDEX": index}
        sh(world, "uv sync -q")
    world.env["UV_OFFLINE"] = "1"
    return Project("uv run python -m unittest test_shop", "src/shop/__init__.py", "PRICE = 1 + 0", "PRICE = 2")


def virtualenv_outside(world, need):
    world.commit({"src/shop/__init__.py": "PRICE = 1\n", "test_shop.py": PYTHON_TEST, ".gitignore": "__pycache__/\n"})
    world.run(sys.executable, "-m", "venv", "--without-pip", environment := world.path("~/envs/shop"))
    (next(environment.glob("lib/*/site-packages")) / "shop.pth").write_bytes(bytes(world.repo / "src"))
    world.env |= {"VIRTUAL_ENV": str(environment), "PATH": f"{environment}/bin:{world.env['PATH']}"}
    return Project("python -m unittest test_shop", "src/shop/__init__.py", "PRICE = 1 + 0", "PRICE = 2")


def _node_workspace(world, top, **files):
    scripts = {"scripts": {"test": "node test.js"}}
    world.commit(
        {
            ".gitignore": "node_modules/\n*lock*\n",
            "package.json": json.dumps({"name": "shop", **scripts, **top}),
            "packages/price/package.json": '{"name": "price", "version": "1.0.0"}',
            "packages/price/index.js": "exports.price = 1\n",
            "test.js": "process.exit(require('price').price === 1 ? 0 : 1)\n",
            **files,
        }
    )


def npm_workspaces(world, need):
    with_node(world, need)
    _node_workspace(world, {"workspaces": ["packages/*"]})
    sh(world, "npm install --offline --no-audit --silent")
    return Project("npm test", "packages/price/index.js", "exports.price = 1 + 0", "exports.price = 2")


def pnpm_workspaces(world, need):
    with_node(world, need)
    (world.bin / "pnpm").symlink_to(Path(need(str(TOOLS / "node/node_modules/.bin/pnpm"), "pnpm")).resolve())
    _node_workspace(
        world, {"dependencies": {"price": "workspace:*"}}, **{"pnpm-workspace.yaml": "packages: [packages/*]"}
    )
    sh(world, "pnpm install --offline --silent")
    return Project("pnpm test", "packages/price/index.js", "exports.price = 1 + 0", "exports.price = 2")


def cmake_project(world, need):
    """Its test reads a file by the path that was compiled in."""
    put_on_path(world, need("cmake"))
    put_on_path(world, need("ctest"))
    build = (
        "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nenable_testing()\nadd_executable(t t.c)\nadd_test(t t)\n"
        'target_compile_definitions(t PRIVATE DATA="${CMAKE_SOURCE_DIR}/price.txt")\n'
    )
    program = "#include <stdio.h>\nint main(void) { return fgetc(fopen(DATA, \"r\")) != '1'; }\n"
    world.commit({".gitignore": "build/\n", "CMakeLists.txt": build, "t.c": program, "price.txt": "1\n"})
    sh(world, "cmake -S . -B build; cmake --build build")
    return Project("cmake --build build && ctest --test-dir build", "price.txt", "1.0", "2")


def cargo_project(world, need):
    """Its test runs the program by the path that was compiled in."""
    rustc = need("rustc", os.path.expanduser("~/.cargo/bin/rustc"))  # noqa: PTH111
    sysroot = subprocess.run([rustc, "--print", "sysroot"], capture_output=True, text=True, check=True).stdout.strip()
    world.env["PATH"] += f":{sysroot}/bin"
    test = """#[test]
fn runs() { assert!(std::process::Command::new(env!("CARGO_BIN_EXE_shop")).status().unwrap().success()) }
"""
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    world.commit(
        {
            ".gitignore": "target/\nCargo.lock\n",
            "Cargo.toml": manifest,
            "src/main.rs": "fn main() {}\n",
            "tests/run.rs": test,
        }
    )
    return Project("cargo test", "src/main.rs", "fn main() { println!() }", "fn main() { panic!() }")


def tests_in_a_submodule(world, need):
    suite = world.write("~/suite/price.test", "grep -q 1 price.txt\n").parent
    sh(world, "git init -q; git add .; git commit -qm Tests", cwd=suite)
    world.commit({"price.txt": "1\n"})
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", suite, "suite")
    world.commit()
    check = "git submodule status | grep -q '^ ' && for t in $(find suite -name '*.test'); do sh $t || exit 1; done"
    return Project(check, "price.txt", "1.0", "2")


@contextmanager
def package_index(folder, *names):
    """Serves, on loopback, wheels of packages that are installed here."""
    for package in map(distribution, names):
        (page := folder / package.name.lower().replace("_", "-")).mkdir(parents=True)
        with zipfile.ZipFile(
            page / f"{package.name.replace('-', '_')}-{package.version}-py3-none-any.whl", "w"
        ) as wheel:
            for file in package.files:
                if not str(file).startswith("..") and file.suffix != ".pyc":
                    wheel.write(file.locate(), str(file))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Repository:
    """A real repository with one commit, for the tests that run in process."""

    def __init__(self, root, files):
        self.root = root
        root.mkdir()
        self.git("init", "-qb", "main")
        self.commit(files)

    def git(self, *args, cwd=None):
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *map(str, args)]
        return subprocess.run(command, cwd=cwd or self.root, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files, *options):
        """Write these files, or delete those that are None, and return the tree that is committed."""
        put(self.root, files)
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty", *options)
        return self.git("rev-parse", "HEAD^{tree}")

    def store(self):
        return Store.create(find_project(self.root), self.root.with_name("store"))

    def start_job(self):
        """Return the writer of a new job, whose workspace is ready."""
        project = find_project(self.root)
        folder = JobFolder.create(project)
        records.write(folder.record_file, Record(folder.id, "ask", "", str(self.root), created=0, limits=Limits()))
        start = checkout_state(Store.create(project, folder.store))
        checks = SimpleNamespace(carry=[], commands=[], workspace=SimpleNamespace(copy_mb=100, exclude=[]))
        workspaces = Workspaces(Job(folder, project), project, (start.head, start.branch), checks, ExtraPermissions())
        writer = WorkspaceWriter(workspaces, start.tree)
        writer.snapshot()
        return writer


def put(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def cancel(writer):
    writer.workspaces.__exit__()
    release(writer.job.folder)
