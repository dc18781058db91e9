"""Machines whose sandbox is missing, blocked or leaky, and a short way to have a model run commands."""

import shutil

from copair.testing import Say, Shell
from tests.platforms import skip_unless_linux
from tests.world import CLIS, COPAIR, Run

BLOCKED = "bwrap: setting up uid map: Permission denied"
_BUILT_IN = "the sandbox of macOS is part of the system, and PATH cannot replace it"


def wrap_codex(world, code=""):
    """Put a script before the real Codex. `code` may change its arguments, `args`."""
    real = str((CLIS / "codex").resolve())
    world.program("codex", f"import os, sys\nargs = sys.argv\n{code}\nos.execv({real!r}, args)")


def remove_sandbox(world):
    skip_unless_linux(_BUILT_IN)
    world.uninstall("bwrap")
    wrap_codex(world)  # so that its own bubblewrap is not found


def block_sandbox(world):
    skip_unless_linux(_BUILT_IN)
    world.program("bwrap", f"import sys\nsys.exit({BLOCKED!r})")


def open_sandbox(world):
    """Put a `bwrap` on PATH that runs its command with no limits."""
    skip_unless_linux(_BUILT_IN)
    world.program("bwrap", "import os, sys\nwords = sys.argv[sys.argv.index('--') + 1 :]\nos.execv(words[0], words)")


def without_user_namespaces(world, *args) -> Run:
    """Run copair where the kernel refuses new user namespaces, as on Ubuntu 24.04."""
    skip_unless_linux("macOS has no user namespaces")
    outer = [shutil.which("bwrap"), "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]
    return world.run(*outer, COPAIR, *args)


def ask_to_run(world, commands, *args, **options):
    """Have the model of `copair ask` run commands or call tools. Return the run, and what it got for each."""
    world.script(*(Shell(one) if isinstance(one, str) else one for one in commands), Say("Done."))
    run = world.ask("Do it.", *args, **options)
    assert world.requests, run.out + run.err
    return run, world.requests[-1].tool_results
