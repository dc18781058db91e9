"""The git hook beside whatever hooks a project has, and what is left of it afterwards."""

import os
import shutil

import pytest

from copair.base.errors import Refused
from copair.base.project import repository_at
from copair.hosts.guard.commits import hook_files, install, queue
from tests.hosts.guard.commits.helpers import commit, queued

HOOK = ".git/hooks/post-commit"
RAN = "echo ran >> ../ran"
# husky 9 generates these on every `npm install`.
HUSKY = """
git config core.hooksPath .husky/_; mkdir -p .husky/_; cd .husky/_; echo '*' > .gitignore
echo 'own=.husky/${0##*/}; [ ! -f $own ] || sh -e $own' > h
for hook in post-commit post-applypatch; do printf '#!/bin/sh\\n. "${0%%/*}/h"' > $hook; chmod +x $hook; done
"""
LEFTHOOK = f"printf '#!/bin/sh\\ncall_lefthook() {{ :; }}\\n' > {HOOK}; chmod +x {HOOK}"


def hook(text, path=HOOK):
    return f"mkdir -p $(dirname {path}); printf '{text}' > {path}; chmod 750 {path}"


SET_UPS = {
    "none": ("", False),
    "no folder": ("rm -rf .git/hooks", False),
    "exit": (hook(f"#!/usr/bin/env bash\\nset -eu\\n{RAN}\\nexit 0"), True),
    "exec": (hook(f'#!/bin/sh -e\\nexec sh -c "{RAN}"\\n'), True),
    "only a shebang": (hook("#!/bin/sh\\n"), False),
    "no shebang": (hook(f"{RAN}\\n"), True),
    "CRLF": (hook(f"#!/bin/sh\\n{RAN} #\\r\\n"), True),
    "CRLF in the shebang": (hook(f"#!/bin/sh\\r\\n{RAN}\\r\\n"), False),
    "perl": (hook(f'#!/usr/bin/env perl\\nsystem("{RAN}");\\n'), True),
    "not executable": (f"{hook(RAN)}; chmod -x {HOOK}", False),
    "a link that goes by its name and neighbours": (
        hook('#!/bin/sh\\n. "$0.d/a"\\n', ".git/hooks/run")
        + f"; {hook(RAN, f'{HOOK}.d/a')}; ln -s run {HOOK}; ln -s run .git/hooks/post-applypatch",
        True,
    ),
    "a link into the project": (f"{hook(RAN, 'tools/run')}; git add tools; ln -s ../../tools/run {HOOK}", True),
    "a dangling link": (f"ln -s nowhere {HOOK}", False),
    "husky": (f"({HUSKY})", False),
    "husky with a hook": (f"({HUSKY}); echo '{RAN}' > .husky/post-commit; git add .husky", True),
    "a tracked folder": (f"{hook(RAN, 'hooks/post-commit')}; git add hooks; git config core.hooksPath hooks", True),
    "a global folder": (f"{hook(RAN, '../hooks/post-commit')}; git config --global core.hooksPath ~/hooks", True),
}


def files_of(repo):
    """Return the hooks, git's configuration and the project's own files, with their modes and content."""
    found = {}
    for path in [*repo.root.rglob("*"), *repo.home.glob("hooks*/*")]:
        name = os.path.relpath(path, repo.root)
        if name != "new.py" and (not name.startswith(".git/") or name.startswith((".git/hooks", ".git/config"))):
            content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            found[name] = (path.lstat().st_mode, content)
    return found


@pytest.mark.parametrize("name", SET_UPS)
def test_both_hooks_run_and_afterwards_every_byte_is_as_it_was(repo, name):
    script, runs = SET_UPS[name]
    repo.sh(script)
    before = files_of(repo)
    install.install(repo.project)
    assert install.install(repo.project) == []
    assert install.notice_if_broken(repo.project) is None
    repo.sh(commit("new"))
    assert queued(repo.project) == repo.sh("git rev-parse HEAD").split()
    assert repo.sh("cat ../ran 2>/dev/null || true") == "ran\n" * runs
    install.uninstall(repo.project)
    assert files_of(repo) == before


def test_a_change_to_a_tracked_file_is_announced_and_outlasts_husky(repo):
    repo.sh(SET_UPS["husky with a hook"][0])
    changed, created = install.install(repo.project)
    assert ".husky/post-commit, which git tracks" in changed
    assert "untracked" in created
    assert str(repo.home) not in repo.sh("git diff")
    repo.sh(f"({HUSKY}); {commit('new')}")
    assert queued(repo.project)
    assert "which git tracks" in install.uninstall(repo.project)[0]


def test_a_line_that_came_with_the_repository_stays(repo):
    repo.sh(SET_UPS["a tracked folder"][0])
    install.install(repo.project)
    repo.sh("git add hooks; git commit -qm Hooks; git clone -q . ../clone; git -C ../clone config core.hooksPath hooks")
    clone = repository_at(repo.home / "clone")
    assert install.install(clone) == []
    install.uninstall(clone)
    assert repo.sh("git -C ../clone status --short") == ""


@pytest.mark.parametrize("theirs", ["", "pre-push:\n  skip: true"])
def test_lefthook_gets_the_command_in_its_local_settings(repo, theirs):
    repo.sh(LEFTHOOK)
    if theirs:
        repo.write("lefthook-local.yml", theirs)
    before = files_of(repo)
    install.install(repo.project)
    assert hook_files.COMMAND in repo.sh("cat lefthook-local.yml")
    assert files_of(repo)[HOOK] == before[HOOK]
    install.uninstall(repo.project)
    assert files_of(repo) == before


@pytest.mark.parametrize(
    "script",
    [
        "git config core.hooksPath /dev/null",
        hook("#!/usr/bin/env perl\\n", "hooks/post-commit") + "; git add hooks; git config core.hooksPath hooks",
    ],
)
def test_a_hook_that_cannot_be_shared_is_refused_and_nothing_changes(repo, script):
    repo.sh(script)
    before = files_of(repo)
    with pytest.raises(Refused, match="try again"):
        install.install(repo.project)
    assert files_of(repo) == before


def test_a_global_hook_serves_only_the_projects_that_asked_until_the_last_is_off(repo):
    repo.sh("git config --global core.hooksPath ~/hooks; git clone -q . ../other")
    other = repository_at(repo.home / "other")
    install.install(repo.project)
    assert repo.sh(f"cd ../other; ({commit('unguarded')}) 2>&1") == ""
    assert queued(repo.project) + queued(other) == []
    install.install(other)
    assert "another project" in install.uninstall(repo.project)[0]
    repo.sh(f"{commit('new')}; cd ../other; {commit('guarded')}")
    assert queued(repo.project) + queued(other) == repo.sh("git -C ../other rev-parse HEAD").split()
    install.uninstall(other)
    assert list(repo.home.glob("hooks/*")) == []


@pytest.mark.parametrize("script", ["", f"({HUSKY}); (cd ../linked; {HUSKY})"])
def test_a_linked_worktree_is_queued_under_its_own_branch(repo, script):
    repo.sh(f"git worktree add -q -b topic ../linked; {script}")
    install.install(repo.project)
    repo.sh(f"cd ../linked; export CODEX_SESSION_ID=theirs; {commit('new')}")
    (batch,) = queue.batches(repo.project)
    assert (batch.name, batch.sessions) == ("topic", {"theirs"})
    assert batch.checkout(repo.project).root == repo.home / "linked"


def test_what_the_user_adds_to_a_hook_that_copair_made_is_kept(repo):
    install.install(repo.project)
    repo.sh(f"echo '{RAN}' >> {HOOK}")
    install.uninstall(repo.project)
    repo.sh(commit("new"))
    assert repo.sh("cat ../ran") == "ran\n"
    assert hook_files.SETTING not in repo.sh(f"cat {HOOK}")


def test_a_hook_that_was_replaced_is_noticed(repo):
    install.install(repo.project)
    repo.sh(f"({HUSKY})")
    assert "guard on --commits" in install.notice_if_broken(repo.project)


def test_the_hook_writes_through_no_link_in_the_queue(repo):
    install.install(repo.project)
    repo.sh(f"ln -s ../../../app.py .git/copair/commits/.newest; echo junk > .git/copair/commits/junk; {commit('new')}")
    assert repo.sh("cat app.py") == "START\n"
    assert len(queued(repo.project)) == 1


def test_without_copairs_files_a_commit_is_silent(repo):
    install.install(repo.project)
    shutil.rmtree(repo.project.state)
    assert repo.sh(f"({commit('new')}) 2>&1") == ""
    assert install.notice_if_broken(repo.project)


@pytest.mark.parametrize("variable", ["COPAIR_JOB", "COPAIR_APPROVED"])
def test_copairs_own_commits_are_not_queued(repo, variable):
    install.install(repo.project)
    repo.sh(f"export {variable}=job; {commit('new')}")
    assert queued(repo.project) == []
