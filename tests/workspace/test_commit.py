"""Approval commits as `git commit` does in the user's repository."""

import json
import os
import pty
import select
import subprocess

import pytest

from copair.testing import Say, Shell
from tests.night import add_tasks, night, run_work
from tests.pair import GUARDED, approve, build, delegate, pair, question, turns_of, work
from tests.world import COPAIR

pytestmark = pytest.mark.usefixtures("committed")


def hook(world, path, body):
    world.write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)


def built(world, files=None, *args):
    files = files or {"app.py": GUARDED}
    world.script(pair([work(files)]))
    return build(world, *(f"--scope={name}" for name in files), *args).job


def test_hooks_like_husky_with_lint_staged_and_commitlint_accept_a_given_message(world):
    hooks = {".husky/pre-commit": "lint-staged\n", ".husky/commit-msg": "grep -q '^fix: ' \"$1\"\n"}
    world.commit({".gitignore": "node_modules\n", **hooks})
    world.write(".husky/_/.gitignore", "*\n")
    for name in ("pre-commit", "commit-msg"):
        hook(world, f".husky/_/{name}", f'PATH="node_modules/.bin:$PATH" sh -e .husky/{name} "$@"')
    staged = f"git stash store $(git stash create); git diff --cached --name-only > '{world.home}/seen'; git stash drop"
    hook(world, "node_modules/.bin/lint-staged", staged)
    world.git("config", "core.hooksPath", ".husky/_")
    job = built(world)
    assert "refused the commit" in question(approve(world, job))
    assert not world.git("status", "--short")
    assert approve(world, job, "--message", "fix: guard it").result["commit"]
    assert world.git("log", "-1", "--format=%s %(trailers:key=Reviewed-by,keyonly)") == "fix: guard it Reviewed-by"
    assert world.path("~/seen").read_text() == "app.py\n"


def test_what_a_hook_rewrites_is_checked_reviewed_and_offered(world):
    hook(world, ".git/hooks/pre-commit", "sed -i.bak s/ugly/pretty/ app.py; rm app.py.bak; git add app.py")
    job = built(world, {"app.py": "ugly\n"}, "--check", "cat app.py")
    run = approve(world, job, "--message", "Mine")
    assert "rewrote app.py" in question(run)
    assert run.result["checks"][0]["output"] == "pretty"
    assert len(turns_of(world, "reviewer")) == 2
    approve(world, job)
    assert world.git("show", "HEAD:app.py") == "pretty"
    assert world.git("log", "-1", "--format=%s") == "Mine"


def test_it_asks_before_it_runs_hooks_that_the_change_touches(world):
    manifest = {"lint-staged": {"*.js": "node tidy.js"}}
    files = {"lint.py": "", "tidy.js": "", "package.json": json.dumps(manifest), ".lintstagedrc": ""}
    world.commit(files)
    hook(world, ".git/hooks/pre-commit", "python3 lint.py app.py # and lint-staged")
    marker = world.path("~/hook-ran")
    edits = {"lint.py": f"open({str(marker)!r}, 'w')\n", "tidy.js": "1\n", ".lintstagedrc": "{}", "app.py": GUARDED}
    job = built(world, edits)
    assert "touches .lintstagedrc, lint.py, tidy.js," in question(approve(world, job))
    assert not marker.exists()
    assert approve(world, job).result["commit"]
    assert marker.exists()


def test_a_run_skips_the_hooks(world):
    hook(world, ".git/hooks/pre-commit", "false")
    add_tasks(world, "a")
    world.script(night())
    assert approve(world, run_work(world).job).result["applied"]


def test_a_message_is_refused_where_approval_makes_no_commit(world):
    world.script(Shell("echo x >> app.py"), Say("Done."))
    assert approve(world, delegate(world, "--worktree").job, "--message", "Mine").code == 2


def test_a_file_under_git_crypt_is_committed_encrypted(world, need):
    (world.bin / "git-crypt").symlink_to(need("git-crypt"))
    world.run("git-crypt", "init")
    world.commit({".gitattributes": "*.vault filter=git-crypt diff=git-crypt\n", "a.vault": "old\n"})
    job = built(world, {"app.py": GUARDED, "a.vault": "new\n"}, "--check", "grep -E 'old|new' a.vault")
    run = approve(world, job)
    assert run.result["commit"], run.out
    assert world.run("sh", "-c", "git cat-file blob HEAD:a.vault | head -c 9").out == "\0GITCRYPT"
    assert world.path("a.vault").read_text() == "new\n"
    assert not world.git("status", "--short")


def test_a_signing_key_asks_for_its_passphrase_in_the_users_terminal(world, need):
    key = world.home / "signing"
    world.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "open sesame", "-f", key)
    for name, value in {"gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true"}.items():
        world.git("config", name, value)
    job = built(world)
    screen, terminal = pty.openpty()
    # Opened by its name, the terminal becomes the one that controls the new session.
    command = ["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(terminal), COPAIR, "approve", job]
    with subprocess.Popen(command, cwd=world.repo, env=world.env, start_new_session=True) as process:
        shown = b""
        while process.poll() is None:
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 4096)
            if b"passphrase" in shown:
                shown = b""
                os.write(screen, b"open sesame\n")
    os.close(screen)
    os.close(terminal)
    assert "BEGIN SSH SIGNATURE" in world.git("cat-file", "commit", "HEAD"), shown
