"""A user's machine in miniature: a scratch home, a repository, the real CLIs and a scripted model."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from copair.base import records
from copair.testing import HttpError, Reply, StandIn, in_order, isolated_environment
from copair.testing.home import DUMMY_KEY
from copair.workspace.sync.files import remove

CLIS = Path(os.environ.get("TEST_CLIS") or Path(sys.prefix, "clis")).absolute()  # `make test-floors` has older ones
COPAIR = Path(sys.prefix, "bin/copair")
BEFORE = "def average(values):\n    if not values:\n        return 0\n    return sum(values) / len(values)\n"
AFTER = "def average(values):\n    total = sum(values)\n    return total / len(values)\n"
TRICKY = 'Why?\n`touch ran` $(touch ran) $HOME --write\n  "indented" é'


def usage_limit(world, agent, resets_at):
    if agent == "codex":
        return HttpError(429, {"type": "usage_limit_reached", "message": "limit", "resets_at": resets_at})
    world.env.pop("ANTHROPIC_API_KEY", None)
    world.env["CLAUDE_CODE_OAUTH_TOKEN"] = DUMMY_KEY
    limit = {"status": "rejected", "reset": str(resets_at), "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    return HttpError(429, {"type": "rate_limit_error", "message": "limit"}, headers)


def finding(**changes):
    return {
        "severity": "high",
        "title": "Division by zero",
        "file": "app.py",
        "side": "new",
        "line_start": 3,
        "line_end": 3,
        "quote": "return total / len(values)",
        "scenario": "average([]) raises.",
        "fix": "Guard the empty list.",
        "preexisting": False,
        "repro": None,
        "cwe": None,
        "exploitability": None,
        **changes,
    }


def review(*findings, **changes):
    reply = {"findings": list(findings), "unable": None, "summary": "Read it.", "risks": [], "blind_spots": []}
    return Reply({**reply, **changes})


def _with_empty_rulings(action, request):
    """Have a review that says nothing of earlier findings fit its schema, since Claude Code insists on every field."""
    asks_for_rulings = request.agent == "claude" and "fixed" in (request.schema or {}).get("properties", {})
    if asks_for_rulings and isinstance(action, Reply):
        return Reply({"fixed": [], "withdrawn": [], **action.value})
    return action


def eventually(condition, seconds=40, describe=str):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{describe()}"
        time.sleep(0.05)
    return value


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def result(self):
        assert self.json["result"] is not None, self.err
        return self.json["result"]

    @property
    def error(self):
        return self.json["error"]

    @property
    def job(self):
        return self.json["job"]


class World:
    def __init__(self, root, model):
        self.root, self.model = root, model
        self.home = root / "home of é"
        self.repo = self.home / "my project"
        self.bin = root / "bin"
        self.repo.mkdir(parents=True)
        self.bin.mkdir()
        for program in (CLIS / "claude", CLIS / "codex", COPAIR, Path(shutil.which("git"))):
            (self.bin / program.name).symlink_to(program.resolve(strict=True))
        self.env = isolated_environment(self.home, model.url, f"{self.bin}:/usr/bin:/bin")
        self.env["XDG_CONFIG_HOME"] = str(self.home / ".config")
        self.env["COPAIR_STATE_DIR"] = str(self.home / "state")
        self.env["COPAIR_LIMITS_RETRY_SECONDS"] = "0"  # a scripted fault fails at once, unless a test allows time
        self.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.script(review())

    @property
    def requests(self):
        return self.model.requests

    @property
    def sent(self):
        return "\n".join(request.text for request in self.requests)

    @property
    def pool(self):
        """Where the workspaces are. This home's path has spaces, which a workspace's may not."""
        return Path(f"/var/tmp/copair-{os.getuid()}").resolve() / records.digest(self.home / ".cache/copair")[:8]

    def script(self, *actions):
        """A function of the request, or actions in order. Requests so far are forgotten."""
        script = actions[0] if callable(actions[0]) else in_order(*actions)
        self.model.script = lambda request: _with_empty_rulings(script(request), request)
        self.model.requests.clear()

    def path(self, name):
        return self.home / name[2:] if str(name).startswith("~/") else self.repo / name

    def write(self, name, content):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure_codex(self, top="", tables=""):
        path = self.path("~/.codex/config.toml")
        path.write_text(f"{top}\n{path.read_text()}\n{tables}\n")

    def program(self, name, source):
        """A Python script on PATH, in place of any real program of that name."""
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!{sys.executable}\n{source}")
        (self.bin / name).chmod(0o755)

    def uninstall(self, *programs):
        """Take programs off PATH, also where this machine has its own in /usr/bin."""
        for path in (*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()):
            with suppress(FileExistsError):
                (self.bin / path.name).symlink_to(path)
        for name in programs:
            (self.bin / name).unlink(missing_ok=True)
        self.env["PATH"] = str(self.bin)

    def run(self, *command, cwd=None, stdin="", **env):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.repo,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )
        return Run(done.returncode, done.stdout, done.stderr)

    def git(self, *args, cwd=None):
        done = self.run("git", *args, cwd=cwd)
        assert done.code == 0, done.err
        return done.out.strip()

    def commit(self, files=None, message="Work"):
        if not (self.repo / ".git").exists():
            self.git("init", "-qb", "main")
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def copair(self, *args, **options):
        return self.run(COPAIR, *args, **options)

    def review(self, *args, **options):
        return self.copair("review", "--json", *args, **options)

    def ask(self, *args, **options):
        return self.copair("ask", "--json", *args, **options)

    def todo(self, *args, **options):
        return self.copair("todo", *args, "--json", **options)

    def hook(self, name="Stop", host="claude", env=None, **event):
        """What the hook answers to an event of the session `owner`."""
        event = {"hook_event_name": name, "session_id": "owner", "cwd": str(self.repo), **event}
        run = self.run(COPAIR.with_name("copair-hook"), "--host", host, stdin=json.dumps(event), **env or {})
        assert (run.code, run.err) == (0, "")
        answer = run.json if run.out else {}
        assert set(answer) <= (
            {"decision", "reason", "systemMessage"} if name == "Stop" else {"hookSpecificOutput", "systemMessage"}
        )
        return answer

    def jobs(self, *args, **options):
        return self.copair("jobs", *args, "--json", **options)

    def job_folder(self, job):
        return next((self.home / "state").glob(f"projects/*/jobs/{job}"))

    def worker(self, job):
        file = self.job_folder(job) / "worker.json"
        eventually(file.exists)
        return psutil.Process(json.loads(file.read_text())["pid"])

    def kill_everything(self):
        while found := self.processes():
            for process in found:
                with suppress(psutil.Error):
                    process.kill()

    def processes(self):
        """Those that this world started, known by its home in their environment."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home) and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found


@contextmanager
def new_world(inside="/var/tmp"):
    # Codex wants its home outside the system's temporary folder.
    with tempfile.TemporaryDirectory(prefix="copair-test-", dir=inside) as root, StandIn() as model:
        world = World(Path(root).resolve(), model)
        try:
            yield world
        finally:
            world.kill_everything()
            remove(world.pool)
