"""Every path that `git status` shows is either read or named with its reason, in generated repositories."""

import random
import subprocess
from types import SimpleNamespace

import pytest

from copair.base import records
from copair.config.model import ExtraPermissions
from copair.git import snapshot
from copair.git.store import Store, is_under, split_paths
from copair.jobs.folder import JobFolder, Limits, Record
from copair.jobs.job import Job
from copair.workflows.build.critic import Critic
from copair.workflows.build.working_copy import WorkingCopy
from copair.workflows.review.prepare import Options
from copair.workspace.check_options import JobChecks
from copair.workspace.workspaces import Workspaces
from tests.git.helpers import Repository, code_of
from tests.hosts.guard.helpers import start, stop

SEEDS = range(8)
EDITS_IN_A_REPOSITORY = 8
FOLDER_NAMES = ["src", "with space", "café", "-dash", "a/b/c"]
NEW_REPOSITORY = "git init -q {0}; echo 1 > {0}/x.py; git -C {0} add .; git -C {0} commit -qm Inner"
SUBMODULE = NEW_REPOSITORY.format("sub") + "; git add sub"
VIRTUALENV = "mkdir -p api/lib/python3.11; echo 'home = /' > api/pyvenv.cfg; echo 1 > api/lib/python3.11/dep.py"

# Each kind of edit runs in a folder of its own, which holds old.py: a script before the first commit, and one after.
# $READ stands for text that the reviewer must be shown, and $NAMED for text whose file may be named instead.
EDITS = {
    "modified": ("", "echo $READ >> old.py"),
    "staged": ("", "echo $READ >> old.py; git add old.py"),
    "untracked": ("", "mkdir new; echo $READ > new/new.py"),
    "intent to add": ("", "echo $READ > new.py; git add -N new.py"),
    "deleted": ("", "rm old.py"),
    "renamed": ("", "git mv old.py new.py; echo $READ >> new.py"),
    "executable": ("", "chmod +x old.py"),
    "now a folder": ("", "rm old.py; mkdir old.py; echo $READ > old.py/new.py"),
    "now a link": ("", "rm old.py; ln -s nowhere old.py"),
    "now a pipe": ("", "rm old.py; mkfifo old.py"),
    "binary": ("", "head -c 3000 /dev/zero > tool.bin"),
    "UTF-16": ("", "echo $NAMED | iconv -t UTF-16 > wide.txt"),
    "UTF-16 without a mark": ("", "echo $NAMED | iconv -t UTF-16LE > wide.txt"),
    "secret": ("", "echo KEY=1 > .env"),
    "lock file": ("", "echo 1 > uv.lock"),
    "skip-worktree": ("", "git update-index --skip-worktree old.py; echo $NAMED >> old.py"),
    "assume-unchanged": ("", "git update-index --assume-unchanged old.py; echo $NAMED >> old.py"),
    "new virtual environment": ("", f"{VIRTUALENV}; echo $READ > api/server.py"),
    "virtual environment among sources": ("mkdir api; echo 1 > api/x.py", f"{VIRTUALENV}; echo $READ > api/lib/y.py"),
    "old virtual environment": ("", "echo $READ >> api/server.py; echo $READ > api/new.py"),
    "node_modules": ("", "mkdir -p node_modules/dep; echo 1 > node_modules/dep/index.js"),
    "nested repository": ("", NEW_REPOSITORY.format("web") + "; echo $NAMED > web/page.js"),
    "dirty submodule": (SUBMODULE, "echo $NAMED >> sub/x.py"),
    "bumped submodule": (SUBMODULE, "cd sub; echo $NAMED >> x.py; git commit -qam Bump"),
    "worktree": ("", "git worktree add -q --detach side"),
    "staged and undone": ("", "cp old.py ~/kept; echo 2 >> old.py; git add old.py; cp ~/kept old.py"),
    "removed from the index": ("", "git rm -q --cached old.py"),
}
# These write nothing to the checkout's own files, which are all that the guard and a build compare.
ONLY_FOR_REVIEW = {"worktree", "staged and undone", "removed from the index"}


class Generated:
    """A committed repository, with edits that are yet to be made. Over all seeds, each kind is made at least twice."""

    def __init__(self, repo, seed, without=()):
        self.repo, chance = repo, random.Random(seed)
        kinds = random.Random(0).sample(list(EDITS), len(EDITS))
        kinds = [kinds[(seed * EDITS_IN_A_REPOSITORY + step) % len(kinds)] for step in range(EDITS_IN_A_REPOSITORY)]
        self.kinds = {f"{chance.choice(FOLDER_NAMES)}{number}": kind for number, kind in enumerate(kinds)}
        self.kinds = {folder: kind for folder, kind in self.kinds.items() if kind not in without}
        self.untouched = []
        for folder, kind in self.kinds.items():
            repo.write(f"{folder}/old.py", "".join(f"{chance.random()}\n" for _ in range(5)))
            repo.sh(f"cd './{folder}'; {EDITS[kind][0]}")
        repo.commit({"outside/edited.py": "1\n", "outside/absent.py": "2\n"})
        for folder, kind in self.kinds.items():
            if kind == "old virtual environment":
                repo.sh(f"cd './{folder}'; {VIRTUALENV}; echo 1 > api/server.py")
                self.untouched += [f"{folder}/api/pyvenv.cfg", f"{folder}/api/lib/python3.11/dep.py"]
        if seed % 2:
            repo.sh("git sparse-checkout set --no-cone '/*' '!/outside/'")

    def edit(self, root):
        """Make the edits below `root`, and return the paths that must then be read or named."""
        scripts = [f"cd '{root}'; mkdir -p outside; echo READ_OUTSIDE_ > outside/edited.py"]
        for number, (folder, kind) in enumerate(self.kinds.items()):
            scripts.append(f"cd '{root}/{folder}'; READ=READ_{number}_; NAMED=NAMED_{number}_; {EDITS[kind][1]}")
        self.repo.sh("\n".join(scripts))
        command = ["git", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]
        status = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
        marked = [f"{folder}/old.py" for folder, kind in self.kinds.items() if "update-index" in EDITS[kind][1]]
        shown = [entry[3:].rstrip("/") for entry in split_paths(status)]
        return [path for path in (*shown, *marked) if path not in self.untouched]

    def unread_marks(self, request):
        numbers = [number for number, kind in enumerate(self.kinds.values()) if "$READ" in EDITS[kind][1]]
        return [name for name in ("OUTSIDE", *numbers) if f"READ_{name}_" not in code_of(request)]


def unaccounted(paths, request, also_named=()):
    """Return the paths that a review neither reads nor names. A repository counts if something in it does."""
    renamed = [touched.old_path for touched in request.evidence.touched.values() if touched.old_path]
    named = [*(skipped.file for skipped in request.coverage.skipped if skipped.reason), *also_named]
    covered = [*request.coverage.reviewed, *renamed, *named]
    return [
        path
        for path in paths
        if not any(is_under(other, path) for other in covered)
        and not any(is_under(path, folder.rstrip("/")) for folder in named)
    ]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return Repository(tmp_path, monkeypatch)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_review_reads_or_names_every_path(repo, seed):
    generated = Generated(repo, seed)
    paths = generated.edit(repo.root)
    request = repo.review()
    assert unaccounted(paths, request) == []
    assert generated.unread_marks(request) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_guard_reads_or_names_every_path(repo, monkeypatch, seed):
    generated = Generated(repo, seed, without=ONLY_FOR_REVIEW)
    monkeypatch.setenv("COPAIR_CONFINED", "1")
    start(repo)
    paths = generated.edit(repo.root)
    request = stop(repo).request
    assert unaccounted(paths, request) == []
    assert generated.unread_marks(request) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_build_reads_or_names_every_path(repo, seed):
    """A run's tasks are builds too."""
    generated = Generated(repo, seed, without=ONLY_FOR_REVIEW)
    project = repo.project
    folder = JobFolder.create(project)
    records.write(folder.record_file, Record(folder.id, "build", "", root=str(repo.root), created=0, limits=Limits()))
    base = snapshot.of_files(Store.create(project, folder.store)).tree
    job, head = Job(folder, project), (repo.sh("git rev-parse HEAD").strip(), "main")
    with Workspaces(job, project, head, JobChecks(timeout_seconds=60), ExtraPermissions()) as workspaces:
        files = WorkingCopy(workspaces, start=base, base=base, scope=["**"])
        paths = generated.edit(files.writer.workspace.root)
        files.record_implementers_edits("round-1")
    build = SimpleNamespace(source=project, dependencies=[], permissions=ExtraPermissions())
    critic = Critic(job=job, request=build, reviewer=None, options=Options(), base=base, ledger=None)
    request = critic._prepare(files.tree).whole
    in_notices = [notice.partition(" is no part of the change")[0] for notice in workspaces.state.notices]
    assert unaccounted(paths, request, also_named=[*files.ignored_files, *in_notices]) == []
    assert generated.unread_marks(request) == []
